import { randomBytes } from "node:crypto";
import { addAbortListener } from "node:events";
import { setTimeout } from "node:timers/promises";
import { type Cei, lastWords, launchCei } from "./launch-cei.ts";

export type RunningPayments = AsyncDisposable & { cei: Cei; url: string; token: string };

const TIMEOUT_MS = 60_000;

/**
 * Runs `cei payments`, and resolves once it is healthy. It begins at a checkpoint, so `addBlock` is called to bring one
 * sooner than the heartbeat does.
 */
export async function runPayments(
  env: Record<string, string | undefined>,
  addBlock: () => Promise<unknown> | undefined,
  ...cancel: AbortSignal[]
): Promise<RunningPayments> {
  const token = randomBytes(16).toString("hex");
  const cei = launchCei(["payments"], {
    CEI_PAYMENTS_DSN: "dynamodb://sandbox-payments",
    CEI_PAYMENTS_TOKEN: token,
    ...env,
  });
  const stop = async (): Promise<void> => void (await cei.stop("SIGKILL"));
  const signal = AbortSignal.any([...cancel, AbortSignal.timeout(TIMEOUT_MS)]);
  try {
    // Its log is awaited without a signal, so a timeout or a cancellation has to end the process.
    using _killer = addAbortListener(signal, stop);
    const url = await cei.url();
    await cei.logged("The payments service is subscribed");
    await addBlock();
    while (!(await fetch(`${url}/health`, { signal })).ok) await setTimeout(20);
    return { cei, url, token: env.CEI_PAYMENTS_TOKEN ?? token, [Symbol.asyncDispose]: stop };
  } catch {
    await stop();
    for (const cancelled of cancel) cancelled.throwIfAborted();
    throw new Error(`The payments service has not started. ${lastWords(cei)}`);
  }
}
