import type { Chunk } from "../sources/source.ts";
import { extendTail, highWaterMark, isRewound } from "./cursor/tail.ts";
import { finalize } from "./cursor/transitions.ts";
import type { Leader } from "./leader.ts";
import { checkReplay, handleReorg, publishRetractions } from "./reorg.ts";
import { splitChunk } from "./split-chunk.ts";
import type { WatchUpdates } from "./watch-updates.ts";

/** The cursor moves after about this many messages at most, which SNS takes in a few seconds. */
const MESSAGES_PER_CHUNK = 150;

/** With more confirmed blocks than this to read, the indexer is behind. */
const BEHIND_BLOCKS = 32;

/** The indexing loop. It returns at `toBlock` or on a halt, and is safe to call again after any error. */
export async function loop(leader: Leader, updates: WatchUpdates, onStep: (chunk?: Chunk) => void): Promise<void> {
  const { config, source, archive, cursor, clock, toBlock, signal, wake } = leader;
  let hasCaughtUp = false;
  await handleReorg(leader);
  for (;;) {
    signal.throwIfAborted();
    if (!cursor.state().halt) await updates.apply(leader);
    await publishRetractions(leader);
    const { block, watched, checks, halt } = cursor.state();
    if (halt || block.number >= toBlock) return;

    // Invariant 2: only confirmed blocks are read.
    const range = { from: block.number + 1, to: Math.min(source.confirmed(), toBlock), parentHash: block.hash };
    if (range.from > range.to) {
      hasCaughtUp = true;
      onStep();
      await wake.wait(config.pollMs, signal);
      continue;
    }
    const isBehind = range.to - block.number > BEHIND_BLOCKS;
    const isLive = !isRewound(cursor.state()) && (hasCaughtUp || !isBehind);
    const nextReadAt = clock.now() + config.flushMs;
    for await (const read of (archive ?? source).read({ ...range, watched, checks, isLive, signal })) {
      for (const chunk of splitChunk(read, MESSAGES_PER_CHUNK * config.maxBatchSize)) {
        signal.throwIfAborted();
        await commit(leader, chunk, isBehind ? config.catchUpBatchSize : config.maxBatchSize);
        onStep(chunk);
      }
      if (await updates.apply(leader)) break;
    }
    // On a fast chain, the blocks of one flush interval then share a write and a message.
    if (range.to < toBlock) await clock.sleep(nextReadAt - clock.now(), signal);
  }
}

/** Invariant 1: store the high-water mark, publish, and only then move the cursor. */
async function commit(leader: Leader, chunk: Chunk, batchSize: number): Promise<void> {
  const { config, cursor, publisher } = leader;
  const { end, blockTimestamp, assurance, checks, blocks, records } = chunk;
  const highWater = highWaterMark(cursor.state()).number;
  if (cursor.state().block.number < highWater) await checkReplay(leader, chunk);

  const tail = extendTail(cursor.state().tail, blocks);
  if (records.length > 0 && end.number > highWater) await cursor.update((state) => ({ ...state, tail, checks }));
  const last = await publisher.records(records, { ...cursor.state(), batchSize }, cursor.signal);
  await cursor.update((state) => {
    const moved = { ...state, block: end, blockTimestamp, assurance, checks, tail, last };
    return config.depth === "finalized" ? finalize(moved, end) : moved;
  });
}
