// Boots a real arm64 kernel in an emulated machine, for the tests that qemu-user cannot run, such as confinement's.
// With arguments, only the Node tests whose paths hold one of them.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildForArm64 } from './support/arm64-build.mjs'
import { runOnArm64 } from './support/arm64-machine.mjs'
import { testProcesses } from './support/cross-build.mjs'
import { requireDebianPackages } from './support/tools.mjs'

const DEFAULT_TESTS = ['containment/', 'host/calls', 'node/folders']

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", String.raw`'\''`)}'`

requireDebianPackages('bubblewrap', 'e2fsprogs')
const { tools, built, checkout } = buildForArm64()
const wanted = process.argv.slice(2)
const commands = []
if (wanted.length === 0) {
  const rustTests = join(checkout, 'rust-tests')
  mkdirSync(rustTests)
  // Cargo gives each test's executable to this command, which only copies it for the machine.
  testProcesses(tools, ['cp', '--target-directory', rustTests], ['confinement', 'lifecycle'], {})
  copyFileSync(join(built, 'aip-stand-in'), join(checkout, 'aip-stand-in'))
  commands.push('for test in rust-tests/*; do AIP_STAND_IN="$PWD/aip-stand-in" "$test"; done')
}
const parts = wanted.length === 0 ? DEFAULT_TESTS : wanted
commands.push(`node scripts/platforms/support/arm64-machine-suite.mjs ${parts.map(quoted).join(' ')}`)
writeFileSync(join(checkout, 'run-tests.sh'), commands.join('\n'))
if (!(await runOnArm64(checkout, 'run-tests.sh'))) process.exitCode = 1
