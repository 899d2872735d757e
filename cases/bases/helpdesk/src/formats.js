// Journals are never rewritten. A record is brought up to date each time that it is read.
const STEPS = [
  ({ hidden, ...rest }) => ({ audience: hidden ? "agents" : "everyone", ...rest }),
  ({ audience, ...rest }) => ({ ...rest, internal: audience === "agents" }),
];

exports.FORMAT = STEPS.length + 1;

exports.upgrade = (record) =>
  record.kind === "entry"
    ? STEPS.slice(record.format - 1).reduce((older, step) => step(older), record)
    : record;
