package uiwire.agent;

/** An error reply. Its message must never hold text from a request or from the screen. */
final class Failure extends Exception {
  private static final long serialVersionUID = 1;

  /** The codes up to DENIED promise that nothing was sent to the phone. */
  enum Code {
    BAD_REQUEST,
    UNREADABLE,
    TOO_LARGE,
    STALE,
    NO_FOCUS,
    UNSUPPORTED,
    DENIED,
    REJECTED,
    FAILED
  }

  final Code code;

  Failure(Code code, String message) {
    super(message);
    this.code = code;
  }
}
