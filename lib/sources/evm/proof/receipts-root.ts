import { isObject } from "../../../protocol/json.ts";
import { hex, list, malformed, quantity, unlessMalformed } from "../rpc/values.ts";
import { isHex, orderings, quantityOrBytes } from "./appended-fields.ts";
import { bloomOf } from "./bloom.ts";
import { integer, Typed } from "./rlp.ts";
import { trieRoot } from "./trie-root.ts";

export type Receipt = Record<string, unknown>;

/** Arbitrum hashes the transactions that it took over from before Nitro without a type byte. */
const ARBITRUM_LEGACY = 0x78;
/** Ethereum's own types end here, and none of them adds a field to its receipt. */
const LAST_PLAIN_TYPE = 4;
/** Each guess hashes the whole block again. So many of a new type's fields are tried alone, and three together. */
const MAX_SINGLE_FIELDS = 12;

export function logsIn({ logs }: Receipt): Record<string, unknown>[] {
  const all = list(logs, "list of logs");
  if (!all.every(isObject)) throw malformed("log");
  return all;
}

function typeOf(receipt: Receipt): number {
  const type = quantity(receipt.type ?? 0, "receipt type");
  // A longer type could stand for the start of a true receipt, and so pass off that receipt's data as another one.
  if (type > 0x7f) throw malformed("receipt type");
  return type;
}

/** How nodes differ in what they give of a receipt. */
type Variant = { recomputesBloom?: boolean; prefersRoot?: boolean; appended?: string[] };

function encode(receipt: Receipt, { recomputesBloom, prefersRoot, appended = [] }: Variant): Typed {
  const { status, root, depositNonce, depositReceiptVersion } = receipt;
  const type = typeOf(receipt);
  const logs = logsIn(receipt);
  const topicsOf = (log: Record<string, unknown>): unknown[] => list(log.topics, "log topics");
  const body = [
    // EIP-658: a state root before Byzantium, and a status since.
    status == null || (prefersRoot && root != null) ? root : integer(status),
    integer(receipt.cumulativeGasUsed),
    recomputesBloom
      ? bloomOf(logs.flatMap((log) => [log.address, ...topicsOf(log)].map((item) => hex(item, "log"))))
      : receipt.logsBloom,
    logs.map((log) => [log.address, topicsOf(log), log.data]),
  ];
  // An OP Stack deposit's nonce is hashed only where the version is there too.
  if (depositReceiptVersion != null) body.push(integer(depositNonce), integer(depositReceiptVersion));
  for (const name of appended) {
    if (type > LAST_PLAIN_TYPE && receipt[name] != null) body.push(quantityOrBytes(receipt[name]));
  }
  return new Typed(type === 0 || type === ARBITRUM_LEGACY ? undefined : type, body);
}

const USUAL_FIELDS =
  /^(type|status|root|from|to|contractAddress|logsBloom|block(Hash|Number)|transaction(Hash|Index)|(cumulativeG|g)asUsed|effectiveGasPrice|deposit(Nonce|ReceiptVersion)|(l1|blobGas|operatorFee|daFootprint|gasUsedFor).*)$/;

function* variantsOf(receipts: Receipt[]): Generator<Variant> {
  yield {};
  yield { recomputesBloom: true };
  if (receipts.some(({ status, root }) => status != null && root != null)) yield { prefersRoot: true };
  // A new type may add fields. They are among those that its receipts have and the plain ones do not.
  const { plain = [], other = [] } = Object.groupBy(receipts, (receipt) =>
    typeOf(receipt) > LAST_PLAIN_TYPE ? "other" : "plain",
  );
  const common = new Set(plain.flatMap(Object.keys));
  const names = other.flatMap((receipt) => Object.keys(receipt).filter((name) => isHex(receipt[name])));
  const own = [...new Set(names)].filter((name) => !common.has(name) && !USUAL_FIELDS.test(name));
  for (const name of own.slice(3, MAX_SINGLE_FIELDS)) yield { appended: [name] };
  for (const appended of orderings(own.slice(0, 3))) yield { appended };
}

/** Whether some encoding of these receipts, in this order, has `root`. Any that does is proof. */
export function haveRoot(receipts: Receipt[], root: string): boolean {
  const fits = (variant: Variant): boolean =>
    unlessMalformed(() => trieRoot(receipts.map((receipt) => encode(receipt, variant))) === root);
  return unlessMalformed(() => variantsOf(receipts).some(fits));
}
