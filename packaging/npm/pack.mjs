// Packs one npm package for each binary, and the main package, whose launcher picks among them.
//
//   node pack.mjs FOLDER VERSION URL PLATFORM=BINARY...
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

const here = import.meta.dirname;
const [folder, version, url, ...binaries] = process.argv.slice(2);
/** @type {Record<string, { os: string, cpu: string, libc?: string }>} */
const platforms = JSON.parse(fs.readFileSync(path.join(here, "../platforms.json"), "utf8"));

/**
 * @param {Record<string, unknown>} manifest
 * @param {string} program The package's one executable file, which goes into `bin`.
 * @returns {string} The tarball's name.
 */
function pack(manifest, program) {
  const stage = fs.mkdtempSync(path.join(tmpdir(), "proofmark-npm-"));
  try {
    const copy = path.join(stage, "bin", path.basename(program));
    fs.cpSync(program, copy);
    fs.chmodSync(copy, 0o755);
    for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
      fs.cpSync(path.join(here, "../..", licence), path.join(stage, licence));
    }
    const whole = { ...manifest, version, license: "MIT OR Apache-2.0" };
    fs.writeFileSync(path.join(stage, "package.json"), `${JSON.stringify(whole, null, 2)}\n`);
    const args = ["pack", "--loglevel=warn", "--offline", "--no-update-notifier"];
    args.push("--pack-destination", path.resolve(folder));
    return execFileSync("npm", args, { cwd: stage, encoding: "utf8" }).trim();
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}

/** @type {Record<string, string>} */
const optionalDependencies = {};
for (const pair of binaries) {
  const [platform] = pair.split("=", 1);
  const { os, cpu, libc } = platforms[platform];
  const name = `proofmark-${os}-${cpu}`;
  const manifest = {
    name,
    description: `Proofmark's binary for ${platform}`,
    os: [os],
    cpu: [cpu],
    libc: libc && [libc],
    // Yarn would keep the package zipped, and a binary cannot be started from there.
    preferUnplugged: true,
  };
  // By URL, since a version would be looked up in a registry, where the name is not ours.
  optionalDependencies[name] = `${url}/${pack(manifest, pair.slice(platform.length + 1))}`;
}
pack(
  {
    name: "proofmark",
    description: "Runs acceptance suites against real programs, and writes evidence",
    bin: { proofmark: "bin/proofmark.cjs" },
    engines: { node: ">=18" },
    optionalDependencies,
  },
  path.join(here, "proofmark.cjs"),
);
