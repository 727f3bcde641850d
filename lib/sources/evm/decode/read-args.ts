import { MAX_RECORDS_BYTES, TOO_LARGE } from "../../../protocol/packer.ts";
import { keyOfParameter, type Parameter } from "../../../watch/abi-parameter.ts";
import type { Log } from "../log.ts";

type Value = string | boolean | Value[] | { [key: string]: Value };
export type Args = Record<string, Value>;

/** Why a log does not fit its event. It is no `Error`, since a stack trace would cost more than the decoding. */
export class Mismatch {
  readonly problem: string;
  readonly argument: string | undefined;

  constructor(problem: string, argument?: string) {
    this.problem = problem;
    this.argument = argument;
  }
}

/** Offsets and `unread` count hex digits. `size` is the least that the values read so far take in JSON. */
type Reading = { data: string; unread: number; size: number };

/** `head` is what a value takes in the list that holds it: all of it, or the offset of a dynamic one. */
type Shape = { isDynamic: boolean; head: number; read(reading: Reading, at: number): Value };

const WORD = 64;

/** Takes no more in all than the data holds, since offsets that share a target could make a small log endless. */
function take(reading: Reading, at: number, digits: number): string {
  if (at + digits > reading.data.length) throw new Mismatch("its data ends too soon");
  reading.unread -= digits;
  if (reading.unread < 0) throw new Mismatch("parts of its data overlap");
  return reading.data.slice(at, at + digits);
}

function grow(reading: Reading, bytes: number): void {
  reading.size += bytes;
  if (reading.size > MAX_RECORDS_BYTES) throw new Mismatch(TOO_LARGE);
}

/** Reads an offset or a length. Rounding is harmless, since a number that large lies beyond the data anyway. */
const count = (reading: Reading, at: number): number => Number.parseInt(take(reading, at, WORD), 16);

/** Reads the value whose head is at `at`, in the list that starts at `start`. */
const member = (shape: Shape, reading: Reading, start: number, at: number): Value =>
  shape.read(reading, shape.isDynamic ? start + 2 * count(reading, at) : at);

/** A type that is not one word has no reader. A reader gives undefined for a word whose padding is wrong. */
function wordReader(type: string): ((word: string) => string | boolean | undefined) | undefined {
  if (type === "address")
    return (word) => (word.startsWith("000000000000000000000000") ? `0x${word.slice(24)}` : undefined);
  if (type === "bool") return (word) => (/^0{63}[01]$/.test(word) ? word.endsWith("1") : undefined);
  const [, base, digits] = /^(bytes|u?int)(\d+)$/.exec(type === "function" ? "bytes24" : type) ?? [];
  const width = Number(digits);
  if (!base) return undefined;
  if (base === "bytes") {
    const padding = "0".repeat(WORD - 2 * width);
    return (word) => (word.endsWith(padding) ? `0x${word.slice(0, 2 * width)}` : undefined);
  }
  const wrap = base === "int" ? BigInt.asIntN : BigInt.asUintN;
  return (word) => {
    const value = wrap(256, BigInt(`0x${word}`));
    return wrap(width, value) === value ? value.toString() : undefined;
  };
}

function arrayShape(element: Shape, length: number | undefined): Shape {
  const isDynamic = length === undefined || element.isDynamic;
  return {
    isDynamic,
    head: isDynamic ? WORD : length * element.head,
    read(reading, at) {
      const [size, start] = length === undefined ? [count(reading, at), at + WORD] : [length, at];
      grow(reading, 1);
      const values: Value[] = [];
      while (values.length < size) values.push(member(element, reading, start, start + values.length * element.head));
      return values;
    },
  };
}

function tupleShape(components: Parameter[]): Shape {
  const members = components.map((component, index) => ({
    key: keyOfParameter(component, index),
    ...shapeOf(component),
  }));
  const isDynamic = members.some((shape) => shape.isDynamic);
  return {
    isDynamic,
    head: isDynamic ? WORD : members.reduce((sum, { head }) => sum + head, 0),
    read(reading, start) {
      let at = start;
      const entries = members.map((shape) => {
        grow(reading, shape.key.length + 3);
        at += shape.head;
        return [shape.key, member(shape, reading, start, at - shape.head)];
      });
      return Object.fromEntries(entries);
    },
  };
}

function shapeOf(parameter: Parameter): Shape {
  const { name, type, components } = parameter;
  const [, element, length] = /^(.+)\[(\d*)\]$/.exec(type) ?? [];
  if (element) return arrayShape(shapeOf({ ...parameter, type: element }), length ? Number(length) : undefined);
  if (components) return tupleShape(components);
  const readWord = wordReader(type);
  function readBytes(reading: Reading, at: number): string {
    const hex = take(reading, at + WORD, 2 * count(reading, at));
    return type === "string" ? Buffer.from(hex, "hex").toString() : `0x${hex}`;
  }
  return {
    isDynamic: !readWord,
    head: WORD,
    read(reading, at) {
      const value = readWord ? readWord(take(reading, at, WORD)) : readBytes(reading, at);
      if (value === undefined) throw new Mismatch(`is not a valid ${type}`, name || "an argument");
      grow(reading, String(value).length + 1);
      return value;
    },
  };
}

/** Throws a `Mismatch`. Topics aside, `args` take at most six times `size` in JSON, if every character is escaped. */
export type ArgsReader = (log: Log) => { args: Args; size: number };

/** The reader of one event's logs. Its time and memory are linear in the size of the log. */
export function argsReader(inputs: Parameter[]): ArgsReader {
  let topics = 1;
  let heads = 0;
  const fields = inputs.map((input, index) => {
    // Of an indexed string, array or tuple, the log has only the hash.
    const shape = shapeOf(input.indexed && !wordReader(input.type) ? { name: input.name, type: "bytes32" } : input);
    const field = { key: keyOfParameter(input, index), shape, topic: input.indexed ? topics++ : 0, at: heads };
    if (!input.indexed) heads += shape.head;
    return field;
  });
  const isFixed = fields.every(({ shape }) => !shape.isDynamic);

  return (log) => {
    if (log.topics.length !== topics) throw new Mismatch(`it needs ${topics} topics, and has ${log.topics.length}`);
    const digits = log.data.length - 2;
    if (isFixed && digits !== heads) throw new Mismatch(`it needs ${heads / 2} bytes of data, and has ${digits / 2}`);
    const reading = { data: log.data, unread: digits, size: 0 };
    const entries = fields.map(({ key, shape, topic, at }) => {
      grow(reading, key.length + 3);
      if (!topic) return [key, member(shape, reading, 2, 2 + at)];
      return [key, shape.read({ data: log.topics[topic] ?? "", unread: WORD, size: 0 }, 2)];
    });
    return { args: Object.fromEntries(entries), size: reading.size };
  };
}
