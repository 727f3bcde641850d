import type { Clock } from "../async/clock.ts";
import { retry } from "../async/retry.ts";
import { scopeFor, within } from "../async/timeout.ts";
import type { Table } from "../aws/cursor-table.ts";
import { isDenied, isMissingTopic, type Sns } from "../aws/sns.ts";
import { describeError, plainText } from "../errors/describe-error.ts";
import { CursorError, decodeState, type Mark, type State } from "../indexer/cursor/state.ts";
import { contradicts, highWaterMark } from "../indexer/cursor/tail.ts";
import { NO_ARCHIVE } from "../protocol/block-requests.ts";
import { type ChainId, familyOf } from "../protocol/chain.ts";
import { type Heading, type Message, notice } from "../protocol/envelope.ts";
import type { HistoricalQuery } from "../protocol/messages.ts";
import { responseTopic } from "../protocol/topics.ts";
import { notConfirmed } from "../sources/not-confirmed.ts";
import type { ArchiveRequest, Chunk, Source } from "../sources/source.ts";
import type { Telemetry } from "../status/telemetry.ts";
import type { Archive } from "./archive/archive.ts";
import { blockAt } from "./block-at.ts";
import { fillArchive } from "./fill-archive.ts";
import { createReplies } from "./replies.ts";
import { createReplySender } from "./reply-sender.ts";
import { type ReplyTopicOptions, replyTopic } from "./reply-topic.ts";
import { openRequest, parseFindBlock, parseQuery, parseRange, Refusal, refuseMisspelt } from "./request.ts";
import { select } from "./selection.ts";

const RETRY = { baseMs: 200, maxMs: 3000, attempts: 6 };
/** How long a query waits for the indexer to reach its last block. The library's client waits 30 s for a reply. */
const CURSOR_WAIT = { ms: 15_000, pollMs: 250 };
/** How long an answer waits for what it has read to be archived. */
const ARCHIVE_MS = 3000;
/** A query for wallets may read much and find nothing, so it breaks a silence this long with an empty reply. */
const SILENCE_MS = 10_000;
/** How long an error reply may take. A host that aborts a query must leave it this much time. */
export const ERROR_REPLY_MS = 8000;

type Options = {
  config: ReplyTopicOptions & { chainId: ChainId; catchUpBatchSize: number; maxQueryBlocks: number };
  source: Source;
  archive?: Archive | undefined;
  sns: Sns;
  table: Table;
  clock: Clock;
  telemetry: Telemetry;
};

/**
 * Resolves once a whole answer or one error has been published; if `signal` aborts, that is an `INTERNAL_ERROR`.
 * Rejects if neither is known to have been, so that the request is delivered again or ends in the dead-letter queue.
 */
export type Answerer = (body: string, options: { signal: AbortSignal }) => Promise<void>;

class ReplyTopicError extends Refusal {}

/** SNS may have taken the last message of the answer, so no error may follow it. */
class UncertainEndError extends Error {}

/** The highest block that can be answered for. Null while a fork is known to be somewhere below the tail. */
const answerable = (state: State): Mark | null =>
  state.halt?.kind === "reorg" ? state.halt.lastValid : highWaterMark(state);

export function createAnswerer({ config, source, archive, sns, table, clock, telemetry }: Options): Answerer {
  const { log, status } = telemetry;
  const { chainId } = config;

  const withRetries = <T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> =>
    retry(attempt, {
      ...RETRY,
      clock,
      signal,
      onFailure(error, failures) {
        if (error instanceof Refusal || error instanceof CursorError || failures === RETRY.attempts) throw error;
        log.warn("A historical query is held up, and is tried again", { failures, error: describeError(error) });
      },
    });

  async function send(message: Message, signal: AbortSignal): Promise<void> {
    function refuseTopic(error: unknown): never {
      if (!isMissingTopic(error) && !isDenied(error)) throw error;
      throw new ReplyTopicError(
        "INTERNAL_ERROR",
        `The topic ${message.topic} does not exist, or may not be written to`,
      );
    }
    try {
      await withRetries(() => sns.publish(message, signal).catch(refuseTopic), signal);
    } catch (error) {
      if (error instanceof Refusal || signal.aborted) throw error;
      status.publishErrors++;
      throw new Refusal("INTERNAL_ERROR", `A reply could not be published: ${describeError(error)}`);
    }
  }

  async function sendLast(message: Message, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    await send(message, signal).catch((error: unknown) => {
      if (error instanceof ReplyTopicError) throw error;
      throw new UncertainEndError(`The last reply was not acknowledged: ${describeError(error)}`);
    });
  }

  async function readCursor(signal: AbortSignal): Promise<State> {
    const item = await table.get(signal);
    if (!item) throw new Error("The indexer has not started yet");
    return decodeState(item);
  }

  async function readState(toBlock: number, signal: AbortSignal): Promise<State> {
    const state = await readCursor(signal);
    if (state.halt && toBlock > (answerable(state)?.number ?? -1)) {
      throw new Refusal("INTERNAL_ERROR", `The indexer is halted below block ${toBlock}. ${state.halt.message}`);
    }
    return state;
  }

  /** Reorgs are noticed only up to the high-water mark, so an answer above it could never be retracted. */
  async function awaitCursor(toBlock: number, signal: AbortSignal): Promise<State> {
    const deadline = clock.now() + CURSOR_WAIT.ms;
    for (let isFirst = true; ; isFirst = false) {
      const state = await withRetries(() => readState(toBlock, signal), signal);
      const { number, hash } = highWaterMark(state);
      // A cursor that has read nothing yet is just below the start block, which may lie in the future.
      if (hash && toBlock <= number) return state;
      if (isFirst) await withRetries(() => source.poll(signal), signal);
      const confirmed = Math.max(source.confirmed(), hash ? number : -1);
      if (toBlock > confirmed) throw new Refusal("INVALID_RANGE", notConfirmed(toBlock, confirmed));
      if (toBlock <= number) return state;
      const advice = `The indexer is at block ${number}. Ask again once it has reached ${toBlock}`;
      if (clock.now() >= deadline) throw new Refusal("INTERNAL_ERROR", advice);
      await clock.sleep(CURSOR_WAIT.pollMs, signal);
    }
  }

  /** Fails after a rewind or a reorg, even one that the indexer has yet to notice: the answer could mix two chains. */
  async function checkEpoch(toBlock: number, epoch: number, signal: AbortSignal): Promise<void> {
    const state = await readState(toBlock, signal);
    const { number, hash } = answerable(state) ?? state.block;
    if (state.epoch !== epoch || (hash && (await source.findFork([{ number, hash }], signal)) !== undefined)) {
      throw new Refusal("INTERNAL_ERROR", "A reorg or a rewind came in the middle of the query. Ask again");
    }
  }

  /** Only a read of the chain needs its head, so a query of archived blocks makes no poll. */
  async function* read(request: ArchiveRequest): AsyncGenerator<Chunk> {
    const beforeChain = (): Promise<void> => source.poll(request.signal);
    if (!archive) await beforeChain();
    yield* archive?.read({ ...request, beforeChain }) ?? source.read(request);
  }

  async function flushArchive(): Promise<void> {
    await within(clock, ARCHIVE_MS, () => archive?.flush()).catch((error: unknown) =>
      log.warn("What a query has read is not in the archive yet", { error: describeError(error) }),
    );
  }

  async function stream(query: HistoricalQuery, heading: () => Heading, signal: AbortSignal): Promise<number> {
    const { fromBlock, toBlock } = query;
    const { epoch, tail, checks, ...state } = await awaitCursor(toBlock, signal);
    const { watched, wants, omits } = select(query, state.watched, state.startBlock);
    const replies = createReplies(() => ({ ...heading(), epoch }), config.catchUpBatchSize);
    await using sender = createReplySender((message) => send(message, signal));
    const leftOut = { omitted: 0, undecoded: 0 };
    let done: Mark = { number: fromBlock - 1, hash: null };
    let sentAt = clock.now();

    /** A failure after some progress uses up no attempt, and the next call goes on from there. */
    async function readOn(): Promise<void> {
      const before = done;
      const request = { from: done.number + 1, to: toBlock, parentHash: done.hash, watched, checks, signal };
      try {
        for await (const { end, blocks, records } of read({
          ...request,
          mayEndLater: true,
          alsoWatched: state.watched,
        })) {
          if (contradicts(tail, blocks)) throw new Error("The chain differs from what was published");
          const messages = [...replies.add(records.filter(wants))];
          leftOut.omitted += records.filter(omits).length;
          leftOut.undecoded += records.filter((record) => record.recordType === "Undecoded" && !wants(record)).length;
          done = end;
          if (query.wallets && messages.length === 0 && clock.now() - sentAt >= SILENCE_MS) {
            messages.push(notice({ ...heading(), epoch }, { isLastBatch: false, records: [] }));
          }
          if (messages.length > 0) sentAt = clock.now();
          await sender.start(messages);
        }
      } catch (error) {
        if (done === before || error instanceof Refusal) throw error;
      }
    }

    try {
      while (done.number < toBlock) await withRetries(readOn, signal);
    } finally {
      // Also after a failure, so that the next attempt does not read the same blocks again.
      await flushArchive();
    }
    await sender.finish();
    await withRetries(() => checkEpoch(toBlock, epoch, signal), signal);
    const rest = replies.end(leftOut);
    for (const message of rest) await (message === rest.at(-1) ? sendLast : send)(message, signal);
    return replies.count();
  }

  /** Serves `archiveBlocks` or `findBlock`, during a halt too. Gives the attributes of the one reply. */
  async function serveBlocks(fields: Record<string, unknown>, signal: AbortSignal): Promise<Message["attributes"]> {
    const state = await readCursor(signal);
    const epoch = String(state.epoch);
    if (fields.archiveBlocks !== undefined) {
      const range = parseRange(fields.archiveBlocks);
      if (!archive) throw new Refusal("INTERNAL_ERROR", NO_ARCHIVE);
      const through = await fillArchive({ source, archive, clock, state }, range, signal);
      log.info("Blocks are archived", { fromBlock: range.fromBlock, toBlock: through });
      return { epoch, blockNumber: String(through) };
    }
    const time = parseFindBlock(fields.findBlock);
    await source.poll(signal);
    const top = source.confirmed();
    const block = time === undefined ? top : await blockAt(source, { time, top }, signal);
    return { epoch, blockNumber: String(block), confirmedBlock: String(top), archive: archive ? "on" : "off" };
  }

  return async (body, { signal }) => {
    status.historicalQueries++;
    const request = openRequest(body);
    const { requestId } = request;
    const fallback = responseTopic(config.prefix);
    let topic = fallback;
    const heading = (): Heading => ({ topic, chainId, requestId, now: clock.now() });

    async function refuse(error: unknown, signal: AbortSignal): Promise<void> {
      if (error instanceof ReplyTopicError) topic = fallback;
      const code = error instanceof Refusal ? error.code : "INTERNAL_ERROR";
      const message = plainText(describeError(error), 1000);
      log.warn("A historical query has failed", { requestId, code, error: message });
      await send(notice(heading(), { error: { code, message } }), signal).catch((next: unknown) =>
        next instanceof ReplyTopicError && topic !== fallback ? refuse(next, signal) : Promise.reject(next),
      );
    }

    try {
      topic = replyTopic(request.fields.replyTo, config);
      if ("archiveBlocks" in request.fields || "findBlock" in request.fields) {
        refuseMisspelt(request.fields);
        const attributes = await withRetries(() => serveBlocks(request.fields, signal), signal);
        const reply = notice({ ...heading(), count: 0 }, { isLastBatch: true, records: [] });
        return await sendLast({ ...reply, attributes: { ...reply.attributes, ...attributes } }, signal);
      }
      const query = parseQuery(request, config.maxQueryBlocks, familyOf(chainId));
      log.info("A historical query has come", { requestId, fromBlock: query.fromBlock, toBlock: query.toBlock, topic });
      log.info("A historical query is answered", { requestId, records: await stream(query, heading, signal) });
    } catch (error) {
      if (error instanceof UncertainEndError) throw error;
      using deadline = scopeFor(clock, ERROR_REPLY_MS);
      const cutShort = new Error("The query was stopped before it was done. Ask again, for fewer blocks");
      await refuse(signal.aborted ? cutShort : error, deadline.signal);
    }
  };
}
