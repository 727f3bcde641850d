import { stringify } from "csv-stringify/sync";
import type { Ledger } from "../index.ts";
import { readLabels } from "../read/labels.ts";
import { type HistoryQuestion, readTransfers } from "../read/transfers.ts";
import { RequestError } from "../request-error.ts";
import { csvResponse, isoTime, unitOf, wholeTokens } from "./csv.ts";
import { MAX_LIMIT } from "./parameters.ts";

/** `value` is in the token's smallest unit, and `amount` in whole tokens. */
const columns = "time blockNumber logIndex txHash token from to direction value status amount symbol".split(" ");

/** Streams a whole history as of one block, reading a page at a time as the client takes it. */
export async function exportHistory(ledger: Ledger, question: HistoryQuestion): Promise<Response> {
  const { answer: first, state } = await readTransfers(ledger, { ...question, limit: MAX_LIMIT });
  const block = first.blockNumber;
  // A file has no room for a notice, and would pass for a whole history.
  if (block === null || first.notice) throw new RequestError(first.notice);
  const labels = await readLabels(ledger, state.tokens);

  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let page = first; ; ) {
      const rows = page.transfers.map((at) => {
        const label = labels.get(at.token) ?? {};
        return { ...at, time: isoTime(at.timestamp), amount: wholeTokens(at.value, label), symbol: unitOf(label) };
      });
      yield Buffer.from(stringify(rows, { columns, header: page === first }));
      if (!page.nextCursor) return;
      const next = await readTransfers(ledger, { ...question, limit: MAX_LIMIT, cursor: rows.at(-1) });
      // An error breaks the connection, so the client knows that its file is not whole.
      if (next.state.revisions !== state.revisions)
        throw new Error("A reorg or a rewind changed the history during the export");
      page = next.answer;
      if (page.notice) throw new Error(page.notice);
    }
  }

  return csvResponse(ReadableStream.from(chunks()), `${question.address}-to-block-${block}`, first);
}
