import { ProviderError } from "../../provider-error.ts";
import type { Header } from "../header.ts";
import type { Log } from "../log.ts";
import type { Reading } from "../logs.ts";
import { haveRoot, type Receipt } from "../proof/receipts-root.ts";
import { type BlockReceipts, isSystemIn, logsOf } from "../receipts.ts";
import { bloomsShowMore } from "./blooms-show-more.ts";
import { assuranceOf, type Checks } from "./checks.ts";
import { crossCheck } from "./cross-check.ts";

/** A block's receipts. The logs of `system` are numbered last, so that nodes which disagree about them still give every other log the same index. */
export type SplitReceipts = { ordinary: Receipt[]; system: Receipt[] };

function splitBySystem(receipts: Receipt[]): SplitReceipts {
  const { ordinary = [], system = [] } = Object.groupBy(receipts, (receipt, index) =>
    isSystemIn(receipt, index, receipts) ? "system" : "ordinary",
  );
  return { ordinary, system };
}

/** Splits the receipts so that the ordinary ones have the header's root. Undefined if they cannot have it. */
export function splitByRoot({ fields }: Header, receipts: Receipt[]): SplitReceipts | undefined {
  const root = String(fields.receiptsRoot).toLowerCase();
  if (haveRoot(receipts, root)) return { ordinary: receipts, system: [] };
  const split = splitBySystem(receipts);
  return split.system.length > 0 && haveRoot(split.ordinary, root) ? split : undefined;
}

/** The watched logs of a block whose header is authentic. Throws unless they pass every check that the chain allows. */
export async function proveBlock(reading: Reading, block: BlockReceipts, checks: Checks): Promise<Log[]> {
  const { receipts } = block;
  // A header that cannot be hashed is only one provider's word, so it is taken from the one that gave the receipts.
  const header = checks.blockHash ? block.header : block.listing;
  const split = checks.receiptsRoot ? splitByRoot(header, receipts) : splitBySystem(receipts);
  if (!split) throw ProviderError.unproven(header, "receiptsRoot", "has receipts that do not hash to its receiptsRoot");
  if (assuranceOf(checks) !== "proven") {
    const logs = await crossCheck(reading, header, split, checks.systemReceipts && checks.receiptsRoot);
    // A backend that is behind or has pruned the block also answers `eth_getLogs` with nothing (invariant 2).
    if (logs.length === 0 && bloomsShowMore(header, receipts, reading.filter, checks))
      throw ProviderError.unproven(header, "receipts", "has a watched log in a bloom, and none in its receipts");
    return logs;
  }
  if (logsOf(header, split.system, reading.filter).length > 0)
    throw ProviderError.unproven(header, "receiptsRoot", "has a watched log in a receipt outside its receiptsRoot");
  return logsOf(header, split.ordinary, reading.filter);
}
