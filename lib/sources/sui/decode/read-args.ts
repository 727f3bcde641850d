import { isUtf8 } from "node:buffer";
import { MAX_RECORDS_BYTES, TOO_LARGE } from "../../../protocol/packer.ts";
import type { PackageRecord } from "../../../protocol/sui-record.ts";
import { createReader, Malformed } from "../bcs-reader.ts";
import type { Fields, Layout } from "./layout.ts";

type Args = PackageRecord["args"];
type Json = Args[string];

const INTEGER_BYTES = new Map([8, 16, 32, 64, 128, 256].map((bits) => [`u${bits}`, bits / 8]));

/** An event's fields as JSON. Throws `Malformed` unless the bytes are exactly one value of the layout. */
export function readArgs(data: Uint8Array, root: Layout): Args {
  const reader = createReader(data);
  let values = 0;
  const struct = (fields: Fields): Args => Object.fromEntries(fields.map(([name, layout]) => [name, read(layout)]));

  function primitive(type: string): Json {
    if (type === "bool") return reader.variant("a bool", 2) === 1;
    if (type === "address") return reader.address();
    if (type === "text") {
      const bytes = reader.bytes();
      if (!isUtf8(bytes)) throw new Malformed("a string is not UTF-8");
      return bytes.toString();
    }
    const size = INTEGER_BYTES.get(type);
    if (!size) throw new Malformed(`a ${type} cannot be shown`);
    return BigInt(`0x${Buffer.from(reader.take(size)).reverse().toString("hex")}`).toString();
  }

  function read(layout: Layout): Json {
    // Each value takes two characters of JSON or more.
    if (++values > MAX_RECORDS_BYTES / 2) throw new Malformed(TOO_LARGE);
    if (typeof layout === "string") return primitive(layout);
    if ("fields" in layout) return struct(layout.fields);
    if ("vector" in layout) {
      return layout.vector === "u8" ? `0x${reader.bytes().toString("hex")}` : reader.vector(() => read(layout.vector));
    }
    if ("option" in layout) {
      const value = reader.option(() => read(layout.option));
      // An option of an option would have two meanings for null.
      const isNested = typeof layout.option !== "string" && "option" in layout.option;
      return value === undefined ? null : isNested ? [value] : value;
    }
    const { name = "", fields = [] } = layout.variants[reader.variant("an enum", layout.variants.length)] ?? {};
    return { "@variant": name, ...struct(fields) };
  }

  const args = read(root);
  reader.end();
  return args !== null && typeof args === "object" && !Array.isArray(args) ? args : { value: args };
}
