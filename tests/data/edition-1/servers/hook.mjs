// An integration that asks a daemon and shows the answer, unless its mode says otherwise.
//
//   node hook.mjs on|off|hides URL [BODY]

const [mode, url, body] = process.argv.slice(2);
if (mode !== "off") {
  const answer = await (await fetch(url, { method: "POST", body })).text();
  if (mode !== "hides") console.log(answer);
}
