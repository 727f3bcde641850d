import type { Clock } from "../../async/clock.ts";
import { type AnyMessage, parseMessage, type RawMessage } from "../parse-message.ts";
import { QueryError, type Response } from "./answer.ts";

/** Carries requests to the indexer, and their replies back. The reply queue must have no other reader. */
export type Channel<Request> = {
  /** Publishes the request, with the channel's own `replyTo`. */
  ask(request: Request & { requestId: string }, signal: AbortSignal): Promise<void>;
  /** Takes replies off the queue, waiting up to `waitMs` for the first. */
  receive(waitMs: number, signal: AbortSignal): Promise<RawMessage[]>;
};

/** Takes each reply to one request, and gives the outcome with the reply that decides it. */
type Gather<Outcome> = (response: Response, raw: RawMessage) => Outcome | undefined;

/** Sends one request under a new id, and waits for its outcome. Calls may overlap. */
export type Requester<Request> = <Outcome>(
  request: Request,
  gather: Gather<Outcome>,
  signal: AbortSignal,
) => Promise<Outcome | QueryError>;

const POLL_MS = 5000;
const ADVICE =
  "check that the indexer serves historical queries, that CEI_REPLY_TOPICS allows the reply topic, " +
  "and that its subscription has no filter policy";

/** `timeoutMs` is how long to wait for each reply. */
export function createRequester<Request>(
  channel: Channel<Request>,
  clock: Clock,
  timeoutMs: number,
): Requester<Request> {
  const listeners = new Map<string, Gather<void>>();
  let receiving: Promise<void> | undefined;
  /** When a reply to one of our requests last came. A request may wait its turn behind another. */
  let heardAt = 0;

  function dispatch(raw: RawMessage): void {
    try {
      const message = parseMessage<AnyMessage>(raw);
      if (message.kind === "reply" || message.kind === "error") listeners.get(message.body.requestId)?.(message, raw);
    } catch {
      // An unreadable reply is a lost one, which `after` and `count` reveal.
    }
  }

  async function receive(waitMs: number, signal: AbortSignal): Promise<void> {
    try {
      for (const raw of await channel.receive(waitMs, signal)) dispatch(raw);
    } catch (error) {
      // Other requests wait on this call too, and one's abort is not their failure.
      if (!signal.aborted) throw error;
    }
  }

  return async (request, gather, signal) => {
    const requestId = clock.uuid();
    let outcome: ReturnType<typeof gather>;
    const askedAt = clock.now();
    const leftMs = (): number => Math.max(askedAt, heardAt) + timeoutMs - clock.now();
    listeners.set(requestId, (response, raw) => {
      outcome ??= gather(response, raw);
      heardAt = clock.now();
    });
    try {
      await channel.ask({ requestId, ...request }, signal);
      while (!outcome && leftMs() > 0) {
        receiving ??= receive(Math.min(leftMs(), POLL_MS), signal).finally(() => {
          receiving = undefined;
        });
        await receiving;
        signal.throwIfAborted();
      }
    } finally {
      listeners.delete(requestId);
    }
    return outcome ?? new QueryError("NO_ANSWER", `no reply in ${timeoutMs / 1000} s; ${ADVICE}`);
  };
}
