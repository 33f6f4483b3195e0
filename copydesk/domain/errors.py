"""The ways in which a command ends early. Each message names the cause and the fix."""


class CopydeskError(Exception):
    exit_code = 2


class BadInput(CopydeskError):
    """The author has to change an argument, a file or a setting."""


class Stopped(CopydeskError):
    """The run cannot go on now, and can be resumed. `name` is for programs."""

    exit_code = 4

    def __init__(self, name: str, detail: str) -> None:
        super().__init__(f"{name}: {detail}")
        self.name = name


class Paused(Exception):
    """The author left at a gate."""


class Held(Exception):
    """The author pressed Ctrl-C to get back to the prompt."""


class TooLong(Stopped):
    """The prompt does not fit the model. A shorter one may."""

    def __init__(self, detail: str, key: str = "", limit: int | None = None) -> None:
        self.key = key  # of the stored answer, if the prompt was cut silently
        self.limit = limit  # the model's window in tokens, if the server showed it
        super().__init__("context_too_small", f"{detail} Give the model a larger context, and set `context` to match.")


class Refused(Stopped):
    """The provider's moderation turned down `prompt`."""

    def __init__(self, detail: str, prompt: str = "") -> None:
        super().__init__("content_refused", f"{detail} Resume with another --model.")
        self.prompt = prompt
