// Generated from entry.schema.json by schemas/derive_types.py. Do not edit.

/**
 * One entry of a turnrec 1.0 record: a line of JSON Lines, or a YAML document. Rules that span
 * entries are in the specification.
 */
export type Entry = Header | Turn | Summary | Cut | Handoff | Rewind | Note | Seal;

/** Opens the record. Its id names the record. */
export type Header = {
  /** The entry's type. */
  type: "header";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** One message. */
export type Turn = {
  /** The entry's type. */
  type: "turn";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** The turn, compaction or handoff that this one follows, or null for a root. */
  parent: string | null;
  /** The seat that the message sits in. */
  role: Role;
  /** Who wrote the message. */
  author: Author;
  /** How the message came to be here. */
  origin: Origin;
  /** The message's content, in order. It may be empty. */
  parts: Part[];
  /** The turn or summary of which this is an altered form. */
  replaces?: string;
  /** The tokens of the model call that produced this. */
  usage?: Usage;
  /** Why the model stopped, in the provider's own word. */
  stop?: string;
  /**
   * True if the context at this turn's parent is all that the model saw, system prompt and tools
   * included.
   */
  context_complete?: boolean;
  /** The label of the sub-agent's thread that this entry belongs to. */
  thread?: string;
  /** On a thread's root, the tool call that started the thread. */
  spawned_by?: string;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** The context was cut down to this. */
export type Compaction = Summary | Cut;

/** A compaction that puts a summary in the place of earlier entries. */
export type Summary = {
  /** The entry's type. */
  type: "compaction";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** The turn, compaction or handoff that this one follows, or null for a root. */
  parent: string | null;
  /** How the context was cut down. */
  method: "summary";
  /** The turns, summaries and gaps that the next model reads, in order. */
  context: string[];
  /** Who wrote the summary, or who made the cut. */
  author: Author;
  /**
   * True if an importer worked out `context` or `sources`, because the original does not list them.
   */
  inferred?: boolean;
  /** The label of the sub-agent's thread that this entry belongs to. */
  thread?: string;
  /** The summary. */
  parts: Part[];
  /** The turns, summaries and gaps that the summary's author read. It may be empty. */
  sources: string[];
  /** The tokens of the model call that produced this. */
  usage?: Usage;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** A compaction without a summary: a trim or a gap. */
export type Cut = {
  /** The entry's type. */
  type: "compaction";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** The turn, compaction or handoff that this one follows, or null for a root. */
  parent: string | null;
  /**
   * `trim`: entries were left out. `gap`: history is known to be missing here. (`summary` has a
   * definition of its own.)
   */
  method: "trim" | "gap";
  /** The turns, summaries and gaps that the next model reads, in order. */
  context: string[];
  /** Who wrote the summary, or who made the cut. */
  author: Author;
  /**
   * True if an importer worked out `context` or `sources`, because the original does not list them.
   */
  inferred?: boolean;
  /** The label of the sub-agent's thread that this entry belongs to. */
  thread?: string;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** A new recipient takes over, and is given this context. */
export type Handoff = {
  /** The entry's type. */
  type: "handoff";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** The turn, compaction or handoff that this one follows, or null for a root. */
  parent: string | null;
  /** The recipient, as far as it is known. */
  to: Recipient;
  /** The turns, summaries and gaps that the next model reads, in order. */
  context: string[];
  /** The items of `context` that arrive as testimony in a user turn. */
  quoted?: string[];
  /** The items of `context` that are to be carried on word for word. */
  pins?: string[];
  /** How much of the recipient's window the context takes. */
  budget?: Budget;
  /** The label of the sub-agent's thread that this entry belongs to. */
  thread?: string;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** Moves the tip back. */
export type Rewind = {
  /** The entry's type. */
  type: "rewind";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** The new tip: a turn, compaction or handoff without a thread, or null for none. */
  parent: string | null;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** Something that no model read. Its content is in `meta`. */
export type Note = {
  /** The entry's type. */
  type: "note";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** What the note holds, such as `import`. */
  kind: string;
  /** The earlier entry that the note concerns. */
  about?: string;
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** The record is whole up to here. With a key, someone vouches for it. */
export type Seal = {
  /** The entry's type. */
  type: "seal";
  /** Names this entry, once in the record. It carries no content. */
  id: string;
  /** The signer's Ed25519 public key. */
  key?: string;
  /** The Ed25519 signature over this seal's digest. */
  signature?: string;
  /**
   * The unit digests of the parts that were already redacted in the context when the seal was made.
   */
  redactions?: string[];
  /** When this happened, if known. */
  time?: string;
  /** Data that no model reads: titles, folders, an original's ids, extensions. */
  meta?: Meta;
  /** The format version, from this entry on. */
  turnrec?: string;
  /** Features that a reader needs, from this entry on. Version 1.0 defines none. */
  requires?: string[];
  /** In a chained record, the digest of this entry and so of all before it. */
  digest?: string;
};

/** One piece of a message or summary. */
export type Part =
  | RedactedPart
  | TextPart
  | ReasoningPart
  | ToolCallPart
  | ToolResultPart
  | FilePart
  | ToolsPart
  | OtherPart;

/** Text. */
export type TextPart = {
  /** What this holds. */
  type: "text";
  /** The text, exactly as written. */
  text: string;
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** A model's reasoning. */
export type ReasoningPart = {
  /** What this holds. */
  type: "reasoning";
  /** The reasoning or its summary, where it can be read. */
  text?: string;
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** A request to run a tool. */
export type ToolCallPart = {
  /** What this holds. */
  type: "tool_call";
  /** The record's own id for this call. */
  call: string;
  /** The tool's name. */
  name: string;
  /** The arguments as raw text, which is usually JSON. */
  arguments: string;
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** What a tool returned. */
export type ToolResultPart = {
  /** What this holds. */
  type: "tool_result";
  /** The earlier call that this answers. An orphan has none. */
  call?: string;
  /** The result's texts and files, in order. */
  content: ResultItem[];
  /** True if the tool failed. */
  error?: boolean;
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** An image, document or other file. It has `data` or `uri`, never both, or else at least a `name`. */
export type FilePart = {
  /** What this holds. */
  type: "file";
  /** The file's media type, such as image/png. */
  media_type?: string;
  /** The file's name. Readers never treat it as a path. */
  name?: string;
  /** The file's bytes in padded standard base64. */
  data?: string;
  /** Where the file was. Readers never fetch it unasked. */
  uri?: string;
  /** The SHA-256 of the file's bytes. */
  sha256?: string;
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** The whole set of tool declarations. The latest in the context holds. */
export type ToolsPart = {
  /** What this holds. */
  type: "tools";
  /** The declarations. */
  tools: Tool[];
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** Content that no other type fits, held in `vendor` or `opaque`. */
export type OtherPart = {
  /** What this holds. */
  type: "other";
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** What is needed to send this part back in the format it came from. */
  vendor?: Vendor;
  /** A signature or ciphertext that only its issuer can read. */
  opaque?: Opaque;
  /** In a chained record, this unit's random salt. */
  salt?: string;
};

/** A part in redacted form. */
export type RedactedPart = {
  /** The type of the part that stood here. */
  type: "text" | "reasoning" | "tool_call" | "tool_result" | "file" | "tools" | "other";
  /** The unit digest of the part that stood here. */
  redacted: string;
  /** Who wrote this part, where that is not the entry's author. */
  author?: Author;
  /** How this part came to be here, where that is not the entry's origin. */
  origin?: Origin;
  /** The call id of the tool call or result that stood here. */
  call?: string;
};

/** One piece of a tool result. It is not a unit and has no salt. */
export type ResultItem = TextItem | FileItem;

/** Text that a tool returned. */
export type TextItem = {
  /** What this holds. */
  type: "text";
  /** The text, exactly as returned. */
  text: string;
};

/** A file that a tool returned. It has `data` or `uri`, never both, or else at least a `name`. */
export type FileItem = {
  /** What this holds. */
  type: "file";
  /** The file's media type, such as image/png. */
  media_type?: string;
  /** The file's name. Readers never treat it as a path. */
  name?: string;
  /** The file's bytes in padded standard base64. */
  data?: string;
  /** Where the file was. Readers never fetch it unasked. */
  uri?: string;
  /** The SHA-256 of the file's bytes. */
  sha256?: string;
};

/** One tool's declaration. */
export type Tool = {
  /** The tool's name. */
  name: string;
  /** What the model was told of the tool. */
  description?: string;
  /** The JSON Schema of its arguments, as raw JSON text. */
  schema?: string;
  /** What is needed to declare the tool again in the format it came from. */
  vendor?: Vendor;
};

/** Who wrote a text, whatever seat it sits in. */
export type Author = ModelAuthor | OtherAuthor;

/** A model, named as far as it is known. */
export type ModelAuthor = {
  /** The kind of author. */
  kind: "model";
  /** Who serves the model, such as `openai`. */
  provider?: string;
  /** The model's name, as the original gives it. */
  model?: string;
  /**
   * Where the name comes from: the model's response, the request, or one setting for the whole
   * conversation.
   */
  named_by?: "response" | "request" | "setting";
};

/** An author that is not a model, or is not known. Names belong in `meta`. */
export type OtherAuthor = {
  /**
   * A person, a tool, the software around the model, or not known. (`model` has a definition of its
   * own.)
   */
  kind: "human" | "tool" | "harness" | "unknown";
};

/**
 * `generated`: a model produced it here. `supplied`: typed, pasted, prefilled, returned by a tool
 * or written elsewhere.
 */
export type Origin = "generated" | "supplied" | "unknown";

/** Token counts. Leave out what is not known. */
export type Usage = {
  /** Input tokens, cached ones included. */
  input?: number;
  /** Output tokens, reasoning included. */
  output?: number;
  /** Input tokens read from a cache. */
  cache_read?: number;
  /** Input tokens written to a cache. */
  cache_write?: number;
  /** Output tokens spent on reasoning. */
  reasoning?: number;
};

/** The recipient's window, in tokens. */
export type Budget = {
  /** The size of the window. */
  window: number;
  /** What the context takes. */
  used: number;
  /** What is left free for the conversation to go on. */
  reserve: number;
  /** What counted: `estimate` or a tokenizer's name. */
  counter?: string;
  /** The request format in which the context was counted. */
  format?: string;
};

/** Data of an outside format. */
export type Vendor = {
  /** The outside format's name. */
  format: string;
  /** Raw JSON text, so that big integers and the order of keys survive. */
  data: string;
};

/** State that only its issuer can read. */
export type Opaque = {
  /** Who issued it, or `unknown`. */
  issuer: string;
  /** The signature or ciphertext, exactly as issued. */
  data: string;
};

/** A unit that no model reads. Any member is allowed, but `salt` and `redacted` are reserved. */
export type Meta = {
  /** In a chained record, this unit's random salt. */
  salt?: string;
  /** The unit digest of the `meta` that stood here. */
  redacted?: string;
  [member: string]: unknown;
};

/** The seat that the message sits in. */
export type Role = "system" | "developer" | "user" | "assistant" | "tool";

/** The recipient, as far as it is known. */
export type Recipient = {
  /** Who serves the model. */
  provider?: string;
  /** The model's name. */
  model?: string;
};
