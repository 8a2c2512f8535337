class NetparityError(Exception):
    """No result was reached. `status` is the command's exit status for the cause, if it has one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class CommandNotFoundError(NetparityError):
    pass


class InputError(NetparityError, ValueError):
    """A session was given inputs that its model does not take."""

    def __init__(self, message: str, status: int | None = 2) -> None:
        super().__init__(message, status)
