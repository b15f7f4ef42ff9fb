// Builds everything for Linux arm64, and runs the tests with an arm64 Node under qemu-user, which confines nothing.
// With arguments, only the Node tests whose paths hold one of them.
import { basename, delimiter, dirname, join } from 'node:path'
import { buildForArm64, TARGET } from './support/arm64-build.mjs'
import { linkBuildFile, testProcesses, workFolder, writeBuildFile } from './support/cross-build.mjs'
import { runSuite } from './support/suite.mjs'
import { arm64System, emulators } from './support/tools.mjs'

/** @type {import('./support/suite.mjs').Gap[]} */
const GAPS = [
  { reason: 'emulation is too slow', test: /endless files in \/tmp/, error: /ERR_TIMEOUT/ },
  { reason: 'the namespace has only one user', error: /EINVAL.*chown/ },
  // linux-arm64-kernel.mjs runs the tests below without these obstacles.
  {
    reason: 'qemu-user refuses seccomp filters',
    test: /the report agrees with the kernel/,
    error: /enforced\.seccomp/,
  },
  { reason: "qemu-user gives a process's memory as 0", test: /do not fill the app's memory/, error: /grew/ },
  { reason: 'qemu-user hides why a program did not start', test: /executable that is missing/, error: /exit code 127/ },
  {
    reason: 'qemu-user opens its folder of libraries in place of /',
    test: /^node\/folders.* \/proc/,
    error: /^AssertionError \[ERR_ASSERTION\]: \/\n|note does not exist/,
  },
]

/**
 * A command that runs its arguments where every arm64 executable starts under qemu, so that Node can start realms and
 * other Nodes. The rule lives in a namespace of its own, which needs Linux 6.7, and the machine is left as it was.
 */
function emulation() {
  const qemu = join(emulators(), 'usr/bin/qemu-aarch64')
  const [libraries] = ['usr/lib', 'usr'].map((path) =>
    linkBuildFile(TARGET, `system/${basename(path)}`, join(arm64System(), path)),
  )
  // Pointer authentication is the slowest part of the default processor to emulate.
  const options = `-cpu cortex-a72 -L ${dirname(libraries)}`
  // The shell would add PWD to a realm's empty environment.
  const interpreter = writeBuildFile(TARGET, 'qemu', `#!/bin/sh\nunset PWD\nexec "${qemu}" ${options} "$@"\n`)
  // At offset 18 an ELF file names its processor, and 0xb7 is arm64. A text file has no zero byte to match.
  const rule = String.raw`:arm64:M:18:\xb7\x00::${interpreter}:`
  const script = `#!/bin/sh -e
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    printf %s '${rule}' > /proc/sys/fs/binfmt_misc/register
    exec "$@"\n`
  return ['unshare', '--map-root-user', '--mount', writeBuildFile(TARGET, 'emulate', script)]
}

const { tools, checkout } = buildForArm64()
const emulate = emulation()
const wanted = process.argv.slice(2)
if (wanted.length === 0) testProcesses(tools, emulate, ['lifecycle'], {})
const node = join(arm64System(), 'usr/bin/node')
// The tutorial's commands load the addon in the Node on the PATH, and another test compiles a library to preload.
const programs = dirname(linkBuildFile(TARGET, 'bin/node', node))
writeBuildFile(TARGET, 'bin/cc', `#!/bin/sh\nexec ${tools.compiler} "$@"\n`)
// The machine's Electron cannot load an arm64 addon, and with CI set a test would fail for the lack of one.
const env = { PATH: `${programs}${delimiter}${process.env.PATH}`, AIP_ELECTRON: '', CI: '' }
const logs = join(workFolder, 'logs/linux-arm64')
await runSuite({ checkout, node: [...emulate, node], env, logs, gaps: GAPS }, wanted)
