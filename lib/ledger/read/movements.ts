import { type RawBuilder, sql } from "kysely";
import type { RecordOf } from "../../consumer/index.ts";
import { matchTransfers } from "../../status/match-transfers.ts";
import { bytes } from "../database/hex.ts";
import { RequestError } from "../request-error.ts";
import { transferRecord } from "./records.ts";
import type { Snapshot } from "./snapshot.ts";
import { directionOf } from "./transfers.ts";

type Transfer = RecordOf<"Erc20Transfer">;
type Payment = RecordOf<"PermittedTransfer">;
type Row = Transfer | Payment | RecordOf<"Withdrawal">;

/** The blocks above `after`, through `through`. */
export type Span = { token: string; after: number; through: number };

/** `change` is what happens to the wallet's own balance. A payment that it receives stays in the Settlement Contract. */
export type Movement = Pick<Row, "blockNumber" | "blockTimestamp" | "transactionHash"> & {
  type: "in" | "out" | "self" | "payment sent" | "payment received" | "withdrawal";
  change: bigint;
  counterparty: string;
  payment?: Pick<Payment, "fee" | "orderReference"> & { received: string | null; sent: string | null };
};

export const MAX_MOVEMENTS = 100_000;

/** Records are read this many at a time, so that only their movements stay in memory. */
const PAGE = 5000;

/** The wallet's rows in a span. A transfer has no `record` yet, so counting them reads only indexes. */
function rowsIn(wallet: string, { token, after, through }: Span): RawBuilder<unknown> {
  const isInSpan = sql`block_number > ${after} and block_number <= ${through}`;
  const settled = (party: string): RawBuilder<unknown> => sql`
    select block_number, log_index, record from settlement_records
    where record->>${sql.lit(party)} = ${wallet} and ${isInSpan} and not is_late
      and coalesce(record->>'token', ${token}) = ${token}`;
  return sql`(
    select block_number, log_index, null::jsonb as record from entries
    where wallet = ${bytes(wallet)} and token = ${bytes(token)} and ${isInSpan}
    union all ${settled("payer")}
    union all ${settled("recipient")} and record->>'payer' <> ${wallet}
    union all ${settled("beneficiary")}) as own`;
}

async function readRecords({ db }: Snapshot, chainId: number, wallet: string, span: Span): Promise<Row[]> {
  const { rows } = await sql<{ block: number; record: Row | null }>`
    select block_number as block, coalesce(record, (
      select ${transferRecord(chainId)} from transfers
      where block_number = own.block_number and log_index = own.log_index and not is_late)) as record
    from ${rowsIn(wallet, span)} order by block_number, log_index`.execute(db);
  return rows.map(({ block, record }) => {
    if (!record) throw new RequestError(`A transfer in block ${block} is missing: the ledger needs reconciling.`);
    return record;
  });
}

const placeOf = ({ blockNumber, blockTimestamp, transactionHash }: Row) => ({
  blockNumber,
  blockTimestamp,
  transactionHash,
});

/** A payment and the transfer that carried it are one movement. `records` are of whole blocks. */
function movementsOf(wallet: string, records: Row[]): Movement[] {
  const causes = matchTransfers(records);
  const carried = new Set(causes.values());

  function ofPayment(payment: Payment, change: bigint): Movement {
    const { value, fee, orderReference } = payment;
    const isSent = payment.payer === wallet;
    const counterparty = isSent ? payment.recipient : payment.payer;
    return {
      ...placeOf(payment),
      type: isSent ? "payment sent" : "payment received",
      change,
      counterparty,
      payment: {
        received: payment.recipient === wallet ? value : null,
        sent: isSent ? value : null,
        fee,
        orderReference,
      },
    };
  }

  function ofTransfer(transfer: Transfer): Movement {
    const { from, to, value } = transfer;
    const change = BigInt(value) * BigInt(Number(to === wallet) - Number(from === wallet));
    const cause = causes.get(transfer);
    if (cause?.recordType === "PermittedTransfer") return ofPayment(cause, change);
    return {
      ...placeOf(transfer),
      type: cause ? "withdrawal" : directionOf(transfer, wallet),
      change,
      counterparty: to === wallet ? from : to,
    };
  }

  return records.flatMap((record) => {
    if (record.recordType === "Erc20Transfer") return ofTransfer(record);
    return record.recordType === "Withdrawal" || carried.has(record) ? [] : ofPayment(record, 0n);
  });
}

/** A wallet's movements of one token, oldest first. It refuses more than `limit` records before it reads any. */
export async function readMovements(
  snapshot: Snapshot,
  chainId: number,
  wallet: string,
  span: Span,
  limit: number,
): Promise<Movement[]> {
  const { rows } = await sql<{ block: number }>`
    select block_number as block from ${rowsIn(wallet, span)} limit ${limit + 1}`.execute(snapshot.db);
  if (rows.length > limit)
    throw new RequestError(
      `The period has more than ${MAX_MOVEMENTS} records: ask for a shorter one, or for one token`,
    );
  const blocks = rows.map(({ block }) => block).sort((a, b) => a - b);
  const movements: Movement[][] = [];
  for (let index = PAGE, { after } = span; after < span.through; index += PAGE) {
    const through = blocks[index] ?? span.through;
    movements.push(movementsOf(wallet, await readRecords(snapshot, chainId, wallet, { ...span, after, through })));
    after = through;
  }
  return movements.flat();
}
