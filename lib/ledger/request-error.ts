/** The message is for the client. By default the request is at fault. */
export class RequestError extends Error {
  override name = "RequestError";
  readonly status: 400 | 403 | 404 | 413 | 501 | 503;

  constructor(message: string | undefined, status: RequestError["status"] = 400) {
    super(message);
    this.status = status;
  }
}
