import { isRewound } from "./cursor/tail.ts";
import { finalize } from "./cursor/transitions.ts";
import type { Leader } from "./leader.ts";

/** The node is asked once in this many poll intervals. */
const INTERVALS = 6;
/** While it gives no answer the wait grows, up to this many times, since some chains have no finalized block. */
const MAX_SLOWDOWN = 10;

/** Stores the finalized block beside the indexing, which never waits for it. */
export async function watchFinality(leader: Leader, onStored: () => void): Promise<void> {
  const { config, source, cursor, clock, signal } = leader;
  let asked: string | undefined;
  let failures = 0;
  while (!signal.aborted) {
    const { epoch, block, finalized } = cursor.state();
    const situation = `${epoch} ${block.number} ${source.head()}`;
    let intervals = 1;
    // A rewind can take its block from a new branch, below which records of the old one are still to be retracted.
    if (block.hash && !isRewound(cursor.state()) && block.number > (finalized?.number ?? -1) && situation !== asked) {
      const final = await source.finalized({ number: block.number, hash: block.hash }, signal);
      failures = final ? 0 : failures + 1;
      intervals = INTERVALS * Math.min(Math.max(1, failures), MAX_SLOWDOWN);
      if (final) asked = situation;
      if (final && final.number > (finalized?.number ?? -1)) {
        await cursor.update((state) => (state.epoch === epoch && !state.halt ? finalize(state, final) : state));
        onStored();
      }
    }
    await clock.sleep(config.pollMs * intervals, signal);
  }
}
