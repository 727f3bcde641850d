import { stringify } from "csv-stringify/sync";
import type { Ledger } from "../index.ts";
import { statusOf } from "../read/snapshot.ts";
import { readStatement, type Section, type Statement, type StatementQuestion } from "../read/statement.ts";
import { asText, csvResponse, isoTime, unitOf, wholeTokens } from "./csv.ts";

/** Payments received and sent have a column each, so that a column's sum never mixes the two. */
const columns = [
  "date",
  "type",
  "symbol",
  "amount",
  "balance",
  "paymentReceived",
  "paymentSent",
  "fee",
  "orderReference",
  "counterparty",
  "txHash",
  "blockNumber",
  "status",
  "token",
  "note",
];

const HELD = "Held in the Settlement Contract until a withdrawal. The fee came from the payer's wallet";

function* rowsOf({ coverage }: Statement, section: Section): Generator<object> {
  const { token, start, end, anchorBlock, movements } = section;
  const common = { token, symbol: unitOf(section) };
  const tokens = (units: bigint | string | null = null): string => (units === null ? "" : wholeTokens(units, section));
  const noteOf = (...notes: (string | false)[]): string => asText(notes.filter(Boolean).join(". "));
  let balance = section.opening;

  yield {
    ...common,
    date: isoTime(start.time),
    type: "opening",
    balance: tokens(balance),
    blockNumber: start.block,
    note: noteOf(
      start.block !== undefined && "The ledger has no transfers of this token just before",
      anchorBlock !== undefined && `Anchored at balanceOf in block ${anchorBlock}`,
      ...section.notes,
    ),
  };
  for (const { type, change, payment, counterparty, blockNumber, blockTimestamp, transactionHash } of movements) {
    if (balance !== null) balance += change;
    yield {
      ...common,
      date: isoTime(blockTimestamp),
      type,
      amount: tokens(change),
      balance: tokens(balance),
      paymentReceived: tokens(payment?.received),
      paymentSent: tokens(payment?.sent),
      fee: tokens(payment?.fee),
      orderReference: payment?.orderReference,
      counterparty,
      txHash: transactionHash,
      blockNumber,
      status: statusOf(coverage, blockNumber),
      note: noteOf(type === "payment received" && HELD),
    };
  }
  yield {
    ...common,
    date: isoTime(end.time),
    type: "closing",
    balance: tokens(balance),
    blockNumber: end.block,
    note: noteOf(end.block !== undefined && "The statement ends at this block, and lacks anything later"),
  };
}

/** For each token, the opening balance and the amounts add up to the closing balance. */
export async function exportStatement(ledger: Ledger, question: StatementQuestion): Promise<Response> {
  const statement = await readStatement(ledger, question);
  const { coverage, tokens, undecoded, sections, notes } = statement;

  function* chunks(): Generator<Uint8Array> {
    yield Buffer.from(
      stringify(
        notes.map((note) => ({ type: "note", note })),
        { columns, header: true },
      ),
    );
    for (const section of sections) {
      for (const row of rowsOf(statement, section)) yield Buffer.from(stringify([row], { columns }));
    }
  }

  const days = [question.from?.first, question.to?.last].map((time) => isoTime(time).slice(0, 10));
  const name = [question.address, "statement", ...days].filter(Boolean).join("-");
  const ranges = tokens.map(({ address: token, ranges }) => ({ token, ranges }));
  return csvResponse(ReadableStream.from(chunks()), name, { ...coverage, tokens: ranges, undecoded });
}
