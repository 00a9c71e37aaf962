"""The tasks, by name."""

from audit.core.status import TaskName
from audit.core.task import Task
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.regression import Regression

TASKS: dict[TaskName, type[Task]] = {task.name: task for task in (Binary, Multiclass, Regression)}
