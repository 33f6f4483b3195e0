"""What the small roles share."""

from copydesk.agents.role import Role


class SmallRole(Role):
    """Comes first among a small role's bases."""

    prompt_folder = "small/"
