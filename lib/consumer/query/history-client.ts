import type { Clock } from "../../async/clock.ts";
import { backoffDelay } from "../../async/retry.ts";
import type { HistoricalQuery } from "../../protocol/messages.ts";
import { type Answer, gatherAnswer, QueryError } from "./answer.ts";
import { type Channel, createRequester } from "./requester.ts";

export type QueryChannel = Channel<Omit<HistoricalQuery, "requestId">>;

/** Without an `epoch`, the first answer sets it for the rest. */
export type Query = Omit<HistoricalQuery, "requestId" | "replyTo"> & { epoch?: number };

/** Every record that was asked for in these blocks. */
export type Page = Answer & { fromBlock: number; toBlock: number };

export type HistoryClient = {
  /** The first page of the range. Throws a QueryError if there is none to be had. Calls may overlap. */
  page(query: Query, signal: AbortSignal): Promise<Page>;
  /**
   * The range, in order and of one epoch. The next pages are asked for while the caller has this one.
   * Past the time `until`, it ends with the pages that it has asked for.
   */
  pages(query: Query, signal: AbortSignal, until?: number): AsyncGenerator<Page>;
};

type HistoryOptions = {
  channel: QueryChannel;
  clock: Clock;
  /** How long to wait for each reply. */
  timeoutMs?: number;
  /** How many requests for one page may fail. */
  attempts?: number;
  /** A longer answer is dropped and asked for in smaller pages, unless it is of one block. */
  maxRecords?: number;
};

const FIRST_PAGE_BLOCKS = 250;
/** An indexer answers two queries at a time, unless it is set to answer more. */
const PAGES_AHEAD = 2;
const RETRYABLE = ["NO_ANSWER", "INCOMPLETE", "INTERNAL_ERROR"];

/** Asks the indexer for past records, in pages sized to fit its limit and our memory. */
export function createHistoryClient(options: HistoryOptions): HistoryClient {
  const { channel, clock, timeoutMs = 30_000, attempts = 3, maxRecords = 50_000 } = options;
  const send = createRequester(channel, clock, timeoutMs);
  let hasSizedPages = false;
  let pageBlocks = FIRST_PAGE_BLOCKS;
  let maxPageBlocks = Number.POSITIVE_INFINITY;

  function ask({ epoch, ...query }: Query, signal: AbortSignal): Promise<Answer | QueryError> {
    const { fromBlock, toBlock } = query;
    const gather = gatherAnswer({ fromBlock, epoch, maxRecords: fromBlock < toBlock ? maxRecords : Infinity });
    return send(query, gather, signal);
  }

  const endOfPage = ({ fromBlock, toBlock }: Query): number =>
    Math.min(toBlock, fromBlock + Math.min(pageBlocks, maxPageBlocks) - 1);

  async function page(query: Query, signal: AbortSignal): Promise<Page> {
    const { fromBlock } = query;
    for (let failures = 0; ; ) {
      const toBlock = endOfPage(query);
      const blocks = toBlock - fromBlock + 1;
      const askedAt = clock.now();
      const outcome = await ask({ ...query, toBlock }, signal);
      if (!(outcome instanceof QueryError)) {
        // Aim at a fifth of the most we would hold, and grow gently: the next blocks may be busier.
        const fitting = Math.ceil((blocks * maxRecords) / 5 / Math.max(outcome.records.length, 1));
        // Where blocks are slow to read and hold few records, a longer page would be silent until the timeout.
        const growth = Math.min(4, timeoutMs / 2 / Math.max(clock.now() - askedAt, 1));
        pageBlocks = Math.min(fitting, Math.max(pageBlocks, Math.floor(blocks * growth)));
        hasSizedPages = true;
        return { ...outcome, fromBlock, toBlock };
      }
      const half = Math.ceil(blocks / 2);
      if (outcome.code === "RANGE_TOO_LARGE" && blocks > 1) maxPageBlocks = Math.min(maxPageBlocks, half);
      else if (outcome.code === "TOO_MANY_RECORDS") pageBlocks = Math.ceil(blocks / 8);
      else if (!RETRYABLE.includes(outcome.code)) throw outcome;
      else {
        // A shorter answer is less likely to run out of time, or to lose a reply.
        pageBlocks = half;
        if (++failures >= attempts) throw outcome;
        await clock.sleep(backoffDelay({ baseMs: 250, maxMs: 10_000 }, failures, clock), signal);
      }
    }
  }

  async function* pages(query: Query, signal: AbortSignal, until = Infinity): AsyncGenerator<Page> {
    const asked: { toBlock: number; answer: Promise<Page> }[] = [];
    let { fromBlock, epoch } = query;

    function request(range: { fromBlock: number; toBlock: number }): (typeof asked)[number] {
      const answer = page({ ...query, ...range, epoch }, signal);
      // It may fail before it is awaited, which must not count as an unhandled rejection.
      answer.catch(() => {});
      return { toBlock: range.toBlock, answer };
    }

    function askUpTo(count: number): void {
      while (asked.length < count && fromBlock <= query.toBlock) {
        const toBlock = endOfPage({ ...query, fromBlock });
        asked.push(request({ fromBlock, toBlock }));
        fromBlock = toBlock + 1;
      }
    }

    try {
      askUpTo(hasSizedPages && epoch !== undefined ? PAGES_AHEAD : 1);
      for (let next = asked.shift(); next; next = asked.shift()) {
        const answered = await next.answer;
        epoch = answered.epoch;
        // The page was cut short, and the rest of its blocks come before those that are already asked for.
        const isRestNeeded = answered.toBlock < next.toBlock && asked.length > 0;
        if (isRestNeeded) asked.unshift(request({ fromBlock: answered.toBlock + 1, toBlock: next.toBlock }));
        else if (asked.length === 0) fromBlock = answered.toBlock + 1;
        if (clock.now() <= until) askUpTo(PAGES_AHEAD);
        yield answered;
      }
    } finally {
      // Nothing may go on reading the reply queue once the caller has finished.
      await Promise.allSettled(asked.map(({ answer }) => answer));
    }
  }

  return { page, pages };
}
