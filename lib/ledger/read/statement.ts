import { sql } from "kysely";
import { zeroAddress } from "viem";
import { clipRanges, subtractRanges } from "../../consumer/index.ts";
import type { Period } from "../../status/parse-time.ts";
import type { Ledger } from "../index.ts";
import type { Token } from "../ledger-state.ts";
import type { Label } from "../node.ts";
import { RequestError } from "../request-error.ts";
import { unloggedChanges } from "../unlogged-tokens.ts";
import type { Coverage, Undecoded } from "./answers.ts";
import { OVERDRAWN } from "./balances.ts";
import { readLabels } from "./labels.ts";
import { MAX_MOVEMENTS, type Movement, readMovements, type Span } from "./movements.ts";
import { isPossible, withOpenings } from "./openings.ts";
import { blocksAround } from "./period.ts";
import { readSnapshot, type Snapshot } from "./snapshot.ts";
import { openingBlock, readStoredBalances, type StoredBalance } from "./stored-balances.ts";
import { chooseTokens, type HistoryQuestion } from "./transfers.ts";
import { isFromAny, readUndecoded } from "./undecoded.ts";

export type StatementQuestion = HistoryQuestion & { from?: Period | undefined; to?: Period | undefined };

/** An end of a section: the period's own, or else that of the history, at `block`. */
export type End = { time: number | undefined; block?: number };

/** One token, through blocks in which the ledger has all its transfers. `opening` is null if `notes` say why. */
export type Section = Label & {
  token: string;
  start: End;
  end: End;
  opening: bigint | null;
  anchorBlock?: number;
  movements: Movement[];
  notes: string[];
};

export type Statement = {
  coverage: Coverage;
  tokens: Token[];
  sections: Section[];
  undecoded: Undecoded[];
  /** What the statement may lack. */
  notes: string[];
};

/** A range of a token, from `opensAt` through `endsAt`, and the span of it that lies in the period. */
type Part = Span & { opensAt: number; endsAt: number; movements: Movement[]; stored: StoredBalance[] };

async function readParts(snapshot: Snapshot, chainId: number, question: StatementQuestion) {
  const { db, state, coverage } = snapshot;
  const { address: wallet, from, to } = question;
  const { blockNumber: block, fromBlock, notice } = coverage;
  if (block === null || notice) throw new RequestError(notice);
  const first = from ? (await blocksAround(snapshot, from.first)).before : -1;
  const last = to ? (await blocksAround(snapshot, to.last + 1)).after - 1 : Infinity;

  const tokens = chooseTokens(state, question.token);
  const parts: Part[] = [];
  let room = MAX_MOVEMENTS;
  for (const { address: token, ranges } of tokens) {
    for (const range of clipRanges(ranges, 0, block)) {
      const opensAt = openingBlock(range);
      const span = { token, after: Math.max(first, opensAt), through: Math.min(last, range.toBlock) };
      if (first >= range.toBlock || last < opensAt) continue;
      const movements = await readMovements(snapshot, chainId, wallet, span, room);
      room -= movements.length;
      const ends = [span.after, span.through, range.toBlock].map((block) => ({ wallet, token, opensAt, block }));
      parts.push({ ...span, opensAt, endsAt: range.toBlock, movements, stored: await readStoredBalances(db, ends) });
    }
  }
  const blocks = { fromBlock: Math.max(first + 1, fromBlock ?? 0), toBlock: Math.min(last, block) };
  const undecoded = await readUndecoded(snapshot, sql`true`, blocks);
  const watched = state.settlementRanges;
  const unwatched = watched.length > 0 ? subtractRanges(clipRanges([blocks], 0, block), watched) : [];
  return { state, coverage, tokens, parts, first, last, undecoded, unwatched };
}

type Read = Awaited<ReturnType<typeof readParts>>;

/** An opening balance rests on the logs between it and its anchor, which may lie outside the period. */
async function doubtsOf(ledger: Ledger, { token, after }: Part, anchorBlock: number): Promise<string[]> {
  const blocks = { fromBlock: Math.min(after, anchorBlock) + 1, toBlock: Math.max(after, anchorBlock) };
  const logs = await readSnapshot(ledger, { finality: "latest" }, (snapshot) =>
    readUndecoded(snapshot, isFromAny([{ address: token }]), blocks),
  );
  const found = [...new Set(logs.map(({ blockNumber }) => blockNumber))].join(", ");
  return found ? [`The balances may be off: the indexer could not decode a log in block ${found}`] : [];
}

async function openingOf(
  ledger: Ledger,
  { state }: Read,
  part: Part,
): Promise<Pick<Section, "opening" | "anchorBlock" | "notes">> {
  const [atStart, atEnd, atRangeEnd] = part.stored;
  const [account] = await withOpenings(ledger, part.stored.slice(0, 1), state);
  if (!account || !atStart || !atEnd || !atRangeEnd) throw new Error("A balance was not read");
  const { opening } = account;
  if (typeof opening === "string") return { opening: null, notes: [opening] };

  const start = opening.balance + atStart.change;
  const balances = [start];
  for (const { change } of part.movements) balances.push((balances.at(-1) ?? 0n) + change);
  if (balances.at(-1) !== opening.balance + atEnd.change)
    throw new RequestError("The wallet's transfers do not add up to its balance: the ledger needs reconciling.");

  const cause = unloggedChanges(ledger.chainId, part.token);
  const [onChain] = cause ? await ledger.node.balances([atRangeEnd]) : [];
  const notes = cause
    ? [`This token's ${cause} log no transfer, so the balances are off by any that the wallet had`]
    : [];
  if (typeof onChain === "bigint" && onChain !== opening.balance + atRangeEnd.change)
    return {
      opening: null,
      notes: [`This token's ${cause} log no transfer, and the transfers do not add up without them`],
    };
  if (!isPossible(account, opening) || balances.some((balance) => balance < 0n))
    return { opening: null, notes: [...notes, OVERDRAWN] };
  const { anchorBlock } = opening;
  return { opening: start, anchorBlock, notes: [...notes, ...(await doubtsOf(ledger, part, anchorBlock))] };
}

/** A section claims the period's own ends only where the ledger is known to have the blocks beyond them. */
async function sectionOf(ledger: Ledger, read: Read, { from, to }: StatementQuestion, part: Part) {
  const { coverage, first, last } = read;
  const { token, opensAt, endsAt, movements } = part;
  const known = endsAt === coverage.latestBlock ? coverage.latestTimestamp : null;
  const [opened, ended, figures] = await Promise.all([
    from && first >= opensAt ? -1 : ledger.node.timeOf(opensAt),
    to && last < endsAt ? Infinity : (known ?? ledger.node.timeOf(endsAt)),
    openingOf(ledger, read, part),
  ]);
  const endedBy = ended ?? coverage.latestTimestamp ?? Infinity;
  if (endedBy < (from?.first ?? 0) || (opened ?? -1) > (to?.last ?? Infinity)) return [];
  const start = from && (opened ?? Infinity) < from.first ? { time: from.first } : { time: opened, block: opensAt };
  const end = to && (ended ?? -1) > to.last ? { time: to.last } : { time: ended, block: endsAt };
  return [{ token, start, end, movements, ...figures }];
}

/** Reads a wallet's balances and movements for a period, from one snapshot. */
export async function readStatement(ledger: Ledger, question: StatementQuestion): Promise<Statement> {
  const { address, from, to } = question;
  if (address === zeroAddress) throw new RequestError("The zero address stands for mints and burns");
  if (from && to && from.first > to.last) throw new RequestError("from is later than to");
  const read = await readSnapshot(ledger, question, (snapshot) => readParts(snapshot, ledger.chainId, question));
  const { coverage, tokens, undecoded, unwatched } = read;
  const labels = await readLabels(ledger, tokens);
  const found = await Promise.all(read.parts.map((part) => sectionOf(ledger, read, question, part)));
  const sections = found.flat().map((section) => ({ ...section, ...labels.get(section.token) }));
  if (sections.length === 0) {
    const { fromBlock, blockNumber, finality } = coverage;
    throw new RequestError(`The period lies outside the ledger's ${finality} blocks, ${fromBlock} to ${blockNumber}`);
  }
  const lacking = tokens.filter(({ address }) => !sections.some(({ token }) => token === address));
  const notes = [
    ...lacking.map(({ address }) => `Token ${address} was not watched in this period`),
    ...undecoded.map(
      (at) => `A movement may be missing: the indexer could not decode a log in block ${at.blockNumber}`,
    ),
    ...unwatched.map(
      (at) => `Payments may be missing: no Settlement Contract was watched in blocks ${at.fromBlock} to ${at.toBlock}`,
    ),
  ];
  return { coverage, tokens, sections, undecoded, notes };
}
