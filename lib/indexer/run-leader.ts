import { createNotifier } from "../async/notifier.ts";
import { createScope } from "../async/scope.ts";
import { scopeFor } from "../async/timeout.ts";
import { createCheckpoints } from "./checkpoints.ts";
import type { Cursor } from "./cursor/lease.ts";
import { flushArchive, keepArchiving } from "./keep-archiving.ts";
import type { Instance, Leader } from "./leader.ts";
import { retryLoop } from "./retry-loop.ts";
import { keepSendingAlerts, sendAlerts } from "./send-alerts.ts";
import { watchFinality } from "./watch-finality.ts";
import type { WatchUpdates } from "./watch-updates.ts";

/** How long the last checkpoint may delay the release of the lease. */
const LAST_CHECKPOINT_MS = 5000;

type Options = { cursor: Cursor; updates: WatchUpdates; toBlock: number; stop: AbortSignal };

/** Indexes until `stop`, `toBlock` or a halt, then releases the lease. Rejects if the lease is lost or a task fails. */
export async function runLeader(instance: Instance, { cursor, updates, toBlock, stop }: Options): Promise<void> {
  const { config, source, clock, telemetry } = instance;
  using working = createScope(stop, cursor.signal);
  const { signal } = working;
  const wake = createNotifier(clock);
  const leader: Leader = { ...instance, cursor, toBlock, signal, wake, newAlert: createNotifier(clock) };
  const checkpoints = createCheckpoints(leader);

  function onHead(): void {
    telemetry.status.tipBlock = source.head();
    telemetry.status.confirmedBlock = source.confirmed();
    wake.notify();
  }

  async function keepRefreshing(): Promise<void> {
    while (!signal.aborted) {
      await clock.sleep(updates.dueIn() > 0 ? updates.dueIn() : Math.min(config.tokenRefreshMs, 1000), signal);
      await updates.refresh(signal);
      wake.notify();
    }
  }

  let failure: Error | undefined;
  // Each task retries what can be retried. If one fails all the same, the indexer would look healthy without it.
  function onFailure(cause: unknown): void {
    if (signal.aborted) return;
    failure = new Error("A task beside the indexing has failed", { cause });
    working.end(failure);
  }
  const tasks = [
    source.followHead(onHead, signal),
    keepRefreshing(),
    checkpoints.run(),
    watchFinality(leader, checkpoints.onStep),
    keepSendingAlerts(leader),
    keepArchiving(leader),
  ].map((task) => task.catch(onFailure));
  try {
    await retryLoop(leader, updates, { onHead, onStep: checkpoints.onStep });
  } finally {
    working.end();
    await Promise.all(tasks);
  }

  // The lease is released meanwhile, so that S3 does not hold up the next leader.
  const archived = flushArchive(leader);
  using closing = scopeFor(clock, LAST_CHECKPOINT_MS, cursor.signal);
  const lastCheckpoint = checkpoints.publish(closing.signal).catch(() => cursor.signal.throwIfAborted());
  await Promise.all([lastCheckpoint, sendAlerts(leader)]);
  await cursor.release();
  await archived;
  if (failure) throw failure;
}
