from .errors import InputError as InputError
from .run import report_collection as report_collection
from .run import report_folder as report_folder
from .run import run_study as run_study
from .study import Study as Study
from .study import load_study as load_study
from .trial import Trial as Trial
