from .claims import Claim as Claim
from .figures.findings import draw_findings as draw_findings
from .own_table import judge_table as judge_table
from .report import Report as Report
from .results import Results as Results
from .verdicts import Finding as Finding
from .verdicts import judge as judge
from .verdicts import verdict_table as verdict_table
