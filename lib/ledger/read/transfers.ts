import { sql } from "kysely";
import { bytes, hexOf } from "../database/hex.ts";
import type { Ledger } from "../index.ts";
import type { LedgerState, Token } from "../ledger-state.ts";
import { RequestError } from "../request-error.ts";
import type { Answers, Transfer } from "./answers.ts";
import { type Paging, type Position, pageOf } from "./paging.ts";
import { type Question, readSnapshot, statusOf } from "./snapshot.ts";
import { isFromAny, readUndecoded } from "./undecoded.ts";

export type HistoryQuestion = Question & { address: string; token?: string | undefined };

/** An entry whose transfer is gone keeps its place, so that the pages go on past it. */
type Row = Omit<Transfer, "direction" | "status"> | (Position & { token: null });

/** The token with this address or domain separator, or else all. */
export function chooseTokens({ tokens, complete }: LedgerState, token: string | undefined): Token[] {
  const chosen = tokens.filter((at) => !token || token === at.address || at.separators.includes(token));
  if (token && complete && chosen.length === 0) throw new RequestError(`token ${token} has never been watched`);
  return chosen;
}

export function directionOf({ from, to }: Pick<Transfer, "from" | "to">, wallet: string): Transfer["direction"] {
  if (from === to) return "self";
  return to === wallet ? "in" : "out";
}

/** Gives a page of a wallet's history, newest first, with the state that it was read in. */
export const readTransfers = (
  ledger: Ledger,
  question: HistoryQuestion & Paging,
): Promise<{ answer: Answers["transfers"]; state: LedgerState }> =>
  readSnapshot(ledger, question, async (snapshot) => {
    const { db, state, coverage } = snapshot;
    const { address: wallet, token, limit, cursor } = question;
    const chosen = chooseTokens(state, token);
    const tokens = chosen.map(({ address, domainSeparator, ranges }) => ({ token: address, domainSeparator, ranges }));
    const end = { blockNumber: (coverage.blockNumber ?? -1) + 1, logIndex: 0 };
    const before = cursor && cursor.blockNumber < end.blockNumber ? cursor : end;

    // The newest of each token come from the index, so a page costs the same however long the history is.
    const { rows } = await sql<Row>`
      select ${hexOf("token")} as token, ${hexOf("domain_separator")} as "domainSeparator", ${hexOf("transaction_hash")} as "txHash",
             block as "blockNumber", log as "logIndex", block_timestamp as timestamp,
             ${hexOf("sender")} as "from", ${hexOf("recipient")} as "to", value
      from (
        select entry.* from string_to_table(${tokens.map((at) => at.token.slice(2)).join()}, ',') as watched (token),
        lateral (
          select block_number as block, log_index as log from entries
          where wallet = ${bytes(wallet)} and token = decode(watched.token, 'hex')
            and (block_number, log_index) < (${before.blockNumber}, ${before.logIndex})
          order by block_number desc, log_index desc limit ${limit + 1}) as entry
        order by block desc, log desc) as page
      left join lateral (
        select * from transfers where block_number = block and log_index = log and not is_late limit 1) as transfer on true
      order by block desc, log desc limit ${limit + 1}`.execute(db);

    const { page, nextCursor } = pageOf(rows, limit);
    const lost = page.find((row) => row.token === null);
    if (lost) coverage.notice = `A transfer in block ${lost.blockNumber} is missing: the ledger needs reconciling.`;
    const transfers = page
      .filter((row) => row.token !== null)
      .map((row) => ({ ...row, direction: directionOf(row, wallet), status: statusOf(coverage, row.blockNumber) }));
    const undecoded = await readUndecoded(snapshot, isFromAny(chosen));
    return { answer: { ...coverage, tokens, transfers, undecoded, nextCursor }, state };
  });
