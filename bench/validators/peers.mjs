// The summary's rules for each peer: closed objects, safe integers, patterns, lengths and real dates.
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { type } from "arktype";
import * as z from "zod";

const schema = JSON.parse(readFileSync("../schema/run_usage_summary.v1.json", "utf8"));
const members = (name) => schema.$defs[name].enum;
const pattern = (name) => new RegExp(schema.$defs[name].pattern, "u");

/** Declares the summary once, in the words of any library. */
function summary({ object, nullable, list, literal, among, text, time, integer, boolean, record }) {
  const [id, label, exception] = ["ID", "Label", "ExceptionType"].map((n) =>
    text(pattern(n), schema.$defs[n].maxLength),
  );
  const count = integer(0);
  const known = nullable(count);
  const savings = nullable(integer(-Number.MAX_SAFE_INTEGER));
  const reason = among(members("InvalidationReason"));
  const tokens = {
    input_tokens: known,
    output_tokens: known,
    reasoning_tokens: known,
    cache_read_tokens: known,
    cache_write_tokens: known,
  };
  const cost = nullable(
    object({
      nano_usd: count,
      estimated: literal(true),
      complete: boolean,
      missing_categories: list(among(members("Category"))),
      pricing: list(object({ source: label, version: label, captured_at: nullable(time) })),
    }),
  );
  const call = object({
    attempt_id: id,
    provider: label,
    model: label,
    "connection_id?": nullable(id),
    started_at: time,
    duration_ms: known,
    time_to_first_output_ms: known,
    retry_count: known,
    terminal_reason: among(members("CallOutcome")),
    exception_type: nullable(exception),
    ...tokens,
    "cache_write_1h_tokens?": known,
    "provider_total_tokens?": known,
    "tokens_disagree?": boolean,
    "tokens_partial?": boolean,
    "service_tier?": nullable(among(members("ServiceTier"))),
    "cache?": nullable(
      object({
        plan: among(members("CachePlan")),
        result: among(members("CacheResult")),
        invalidation_reason: nullable(reason),
        savings_nano_usd: savings,
      }),
    ),
    cost,
  });
  return object({
    type: literal("run_usage_summary"),
    schema_version: literal(1),
    "min_reader_version?": count,
    run_id: id,
    trace_id: id,
    session_id: nullable(id),
    "parent_run_id?": nullable(id),
    "agent?": nullable(label),
    started_at: time,
    finished_at: time,
    duration_ms: count,
    terminal_reason: among(members("RunOutcome")),
    exception_type: nullable(exception),
    calls: list(call),
    totals: object(tokens),
    cache: nullable(
      object({
        hits: count,
        misses: count,
        bypasses: count,
        unknowns: count,
        read_tokens: known,
        write_tokens: known,
        savings_nano_usd: savings,
        invalidation_reasons: record(members("InvalidationReason"), count),
      }),
    ),
    cost,
  });
}

// Zod's pattern for a time knows the calendar, so arktype gets the same one.
const time = z.iso.datetime({ offset: true });
const optionalKeys = (keys, value) => Object.fromEntries(keys.map((key) => [`${key}?`, value]));

const ark = summary({
  object: (keys) => type({ "+": "reject", ...keys }),
  nullable: (t) => t.or("null"),
  list: (t) => t.array(),
  literal: (value) => type.unit(value),
  among: (values) => type.enumerated(...values),
  text: (regexp, max) => type(regexp).atMostLength(max),
  time: type(z.regexes.datetime({ offset: true })),
  integer: (min) => type("number.integer").atLeast(min).atMost(Number.MAX_SAFE_INTEGER),
  boolean: type("boolean"),
  record: (keys, value) => type({ "+": "reject", ...optionalKeys(keys, value) }),
});

const zodObject = (keys) =>
  z.strictObject(
    Object.fromEntries(
      Object.entries(keys).map(([k, t]) => (k.endsWith("?") ? [k.slice(0, -1), t.optional()] : [k, t])),
    ),
  );
const zod = z.compile(
  summary({
    object: zodObject,
    nullable: (t) => t.nullable(),
    list: z.array,
    literal: z.literal,
    among: z.enum,
    text: (regexp, max) => z.string().max(max).regex(regexp),
    time,
    integer: (min) => z.int().min(min),
    boolean: z.boolean(),
    record: (keys, value) => zodObject(optionalKeys(keys, value)),
  }),
);

export const peers = {
  ajv: addFormats(new Ajv()).compile(schema),
  arktype: ark.allows,
  "arktype-with-errors": (value) => !(ark(value) instanceof type.errors),
  zod: (value) => zod.safeParse(value).success,
};
