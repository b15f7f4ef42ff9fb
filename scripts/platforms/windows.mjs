// Builds everything for Windows x64, and runs the tests with Windows' own Node under Wine, which confines nothing.
// With arguments, only the Node tests whose paths hold one of them.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { run } from '../support/run.mjs'
import { copyCheckout } from './support/checkout-copy.mjs'
import {
  crossBuild,
  linkBuildFile,
  llvmTools,
  testProcesses,
  workFolder,
  writeBuildFile,
} from './support/cross-build.mjs'
import { runSuite } from './support/suite.mjs'
import { emulators, fromConda, inDebian, requireDebianPackages } from './support/tools.mjs'

const TARGET = 'x86_64-pc-windows-msvc'
const MINGW_LIBRARIES = '/usr/x86_64-w64-mingw32/lib'
const SYSTEM_LIBRARIES = ['advapi32', 'bcrypt', 'crypt32', 'dbghelp', 'kernel32', 'ntdll', 'userenv', 'ws2_32']
/** Rust's objects expect these symbols of Microsoft's runtime. Nothing reads the last two, so any address will do. */
const RUNTIME_ALIASES = {
  __chkstk: '___chkstk_ms',
  __image_base__: '__ImageBase',
  '??_7type_info@@6B@': '__ImageBase',
  _fltused: '__ImageBase',
}

/** @type {import('./support/suite.mjs').Gap[]} */
const GAPS = [
  { reason: 'Wine makes no links', error: /ENOTSUP.*symlink/ },
  { reason: 'Wine makes no links', test: /pnpm's links/ },
  { reason: 'Wine reports an unknown issuer as a failed check of revocation', error: /OS Error -2146762482/ },
  { reason: 'the unoptimised build under Wine is too slow', test: /at most 10,000 modules/, error: /ERR_TIMEOUT/ },
]

/**
 * The Rust is compiled for the target that is released. Microsoft's C compiler and libraries are not free, so MinGW's
 * take their place.
 * @returns {import('./support/cross-build.mjs').Toolchain}
 */
function toolchain() {
  const compiler = 'x86_64-w64-mingw32-gcc-win32'
  const libgcc = execFileSync(compiler, ['-print-libgcc-file-name'], { encoding: 'utf8' }).trim()
  const [renamed] = SYSTEM_LIBRARIES.map((name) =>
    linkBuildFile(TARGET, `libraries/${name}.lib`, join(MINGW_LIBRARIES, `lib${name}.a`)),
  )
  linkBuildFile(TARGET, 'libraries/legacy_stdio_definitions.lib', join(MINGW_LIBRARIES, 'libucrt.a'))
  const options = [
    '-lldmingw',
    '-nodefaultlib',
    ...[dirname(renamed), MINGW_LIBRARIES].map((folder) => `-libpath:${folder}`),
    ...['libmingw32.a', 'libmingwex.a', 'libucrt.a', libgcc],
    ...Object.entries(RUNTIME_ALIASES).map(([name, alias]) => `-alternatename:${name}=${alias}`),
    // Only the engine's WebAssembly interpreter, which no realm uses, calls these. MinGW's build of it lacks them.
    ...['invokeNative', 'clock_gettime'].map((name) => `-alternatename:${name}=abort`),
  ]
  const link = `#!/bin/sh
    case " $* " in *" /DLL "*) start=dllcrt2.o ;; *) start=crt2.o ;; esac
    exec "${llvmTools}/rust-lld" "$@" $start ${options.map((option) => `'${option}'`).join(' ')}\n`
  return {
    target: TARGET,
    isOptimised: false,
    compiler,
    compilerFlags: ['-O1', '-D_UCRT'],
    // Under this name, llvm-ar takes the arguments of Microsoft's archiver.
    archiver: linkBuildFile(TARGET, 'llvm-lib', join(llvmTools, 'llvm-ar')),
    linker: writeBuildFile(TARGET, 'lld-link', link),
    rustFlags: [],
    cmake: {
      CMAKE_SYSTEM_NAME: 'Windows',
      CMAKE_CXX_COMPILER: 'x86_64-w64-mingw32-g++-win32',
      WAMR_BUILD_PLATFORM: 'windows',
    },
  }
}

/** Debian's package makes this file when it is installed, but here it is only unpacked. */
function giveWineZlib() {
  const library = readFileSync(join(emulators(), 'usr/x86_64-w64-mingw32/lib/zlib1.dll'))
  // Wine takes a library for one of its own only if this mark follows the DOS header.
  library.write('Wine builtin DLL'.padEnd(32, '\0'), 64)
  writeFileSync(join(emulators(), 'usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll'), library)
}

/** Starts a new Windows that ends with this process. */
function startWine() {
  giveWineZlib()
  // Not in the checkout: it holds a link to /, which linters would follow.
  const prefix = mkdtempSync(join(tmpdir(), 'aip-wine-'))
  const env = { WINEPREFIX: prefix, WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=', LC_ALL: 'C.UTF-8' }
  const mounts = inDebian(emulators())
  const options = { env: { ...process.env, ...env } }
  process.on('exit', () => {
    spawnSync('bwrap', [...mounts, '/usr/lib/wine/wineserver64', '--kill'], options)
    rmSync(prefix, { recursive: true, force: true })
  })
  run('bwrap', [...mounts, '/usr/lib/wine/wineserver64', '--persistent'], options)
  run('bwrap', [...mounts, '/usr/lib/wine/wine64', 'wineboot'], { ...options, stdio: 'ignore' })
  return { command: ['bwrap', ...mounts, '/usr/lib/wine/wine64'], env }
}

requireDebianPackages('bubblewrap', 'g++-mingw-w64-x86-64-win32')
const nodeFolder = fromConda('node-22-win32-x64', ['--platform=win-64', '--no-deps', 'nodejs=22'])
const tools = toolchain()
const built = crossBuild(tools)
const checkout = join(workFolder, 'checkouts/windows')
copyCheckout(checkout, 'win32', 'x64', {
  'aip-host.node': join(built, 'aip_host.dll'),
  'aip-realm.exe': join(built, 'aip-realm.exe'),
})

const wine = startWine()
const wanted = process.argv.slice(2)
if (wanted.length === 0) testProcesses(tools, wine.command, ['lifecycle', 'windows'], wine.env)
const node = [...wine.command, join(nodeFolder, 'node.exe')]
const env = { ...wine.env, WINEPATH: `Z:${nodeFolder}` }
await runSuite({ checkout, node, env, logs: join(workFolder, 'logs/windows'), gaps: GAPS }, wanted)
