export * from "./format.js";
export * from "./generated/index.js";
