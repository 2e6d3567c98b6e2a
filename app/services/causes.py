"""Why a login or a request is refused."""

from core.errors import Cause


class AccessCause(Cause):
    ROLE_NEEDED = 950, "That needs the login of a technician or an administrator"
    LOGIN_FAILED = 951, "The name or the password is wrong"
    PASSWORD_UNUSABLE = 952, "That password cannot be used"
    ADMINISTRATOR_NEEDED = 953, "A workspace that has users needs an administrator"
    RECOVERY_UNCONFIRMED = 954, "The recovery of a password has not been confirmed"
