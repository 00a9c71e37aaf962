"""`audit verify`: a result against its inputs, and a PDF's pages against its result."""
