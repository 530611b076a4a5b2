from .claims import Claim as Claim
from .report import Report as Report
from .results import Results as Results
from .verdicts import Finding as Finding
from .verdicts import judge as judge
from .verdicts import verdict_table as verdict_table
