"""From a measured result to findings. Each module is one check, and declares its rules with `@rule`."""
