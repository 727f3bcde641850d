import { createHmac } from "node:crypto";
import { describeError } from "../../errors/describe-error.ts";
import { createRedactor } from "../../errors/redact.ts";
import { retryAfterMs } from "../../http/retry-after-ms.ts";

/** Each key signs every request, so that a secret can be rotated. */
export type Endpoint = { url: string; keys: Buffer[] };

/** What came of one attempt. `status` is null if the endpoint gave none. */
export type Outcome = { status: number | null; error: string | null; retryAfterMs?: number };

export type Send = (id: string, body: string, now: number) => Promise<Outcome>;

const WEBHOOK_TIMEOUT_MS = 15_000;

/** Signs and posts as Standard Webhooks has it. It never rejects, and nothing of the answer's body is read. */
export function webhookSender({ url, keys }: Endpoint, timeoutMs = WEBHOOK_TIMEOUT_MS): Send {
  const redact = createRedactor(url);
  return async (id, body, now) => {
    const timestamp = String(Math.floor(now / 1000));
    const sign = (key: Buffer): string =>
      createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64");
    const headers = {
      "content-type": "application/json",
      "user-agent": "chain-event-indexer",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": keys.map((key) => `v1,${sign(key)}`).join(" "),
    };
    try {
      const signal = AbortSignal.timeout(timeoutMs);
      const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal });
      await response.body?.cancel().catch(() => {});
      const { ok, status } = response;
      if (ok) return { status, error: null };
      const error = status < 400 ? `HTTP ${status}, and redirects are not followed` : `HTTP ${status}`;
      return { status, error, retryAfterMs: retryAfterMs(response.headers.get("retry-after"), now) };
    } catch (error) {
      return { status: null, error: redact(describeError(error)) };
    }
  };
}
