from triage.programs.models.credentials import ApiToken, SignInLink
from triage.programs.models.program import Asset, Membership, Program
from triage.programs.models.user import User

__all__ = ["ApiToken", "Asset", "Membership", "Program", "SignInLink", "User"]
