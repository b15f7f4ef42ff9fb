// The build for Linux arm64, which two scripts test.
import { join } from 'node:path'
import { obtainSysroot, rustFlagsFor } from '../../support/sysroot.mjs'
import { copyCheckout } from './checkout-copy.mjs'
import { crossBuild, workFolder } from './cross-build.mjs'
import { requireDebianPackages } from './tools.mjs'

export const TARGET = 'aarch64-unknown-linux-gnu'

/** @returns {import('./cross-build.mjs').Toolchain} */
function toolchain() {
  const sysroot = obtainSysroot('arm64')
  if (!sysroot) throw new Error('micromamba could not download the C library for arm64.')
  const compiler = 'aarch64-linux-gnu-gcc'
  return {
    target: TARGET,
    // Emulated and unoptimised, every test would spend seconds starting the engine.
    isOptimised: true,
    compiler,
    // Debian's cross compiler looks in its own folder of headers before a sysroot's.
    compilerFlags: ['-O2', `--sysroot=${sysroot}`, `-isystem${sysroot}/usr/include`],
    archiver: 'aarch64-linux-gnu-ar',
    linker: compiler,
    rustFlags: rustFlagsFor(sysroot),
    cmake: { CMAKE_SYSTEM_NAME: 'Linux', CMAKE_SYSTEM_PROCESSOR: 'aarch64' },
  }
}

/** Gives the toolchain, the folder of its results, and a copy of the checkout that has them. */
export function buildForArm64() {
  requireDebianPackages('gcc-aarch64-linux-gnu', 'libc6-dev-arm64-cross')
  const tools = toolchain()
  const built = crossBuild(tools)
  const checkout = join(workFolder, 'checkouts/linux-arm64')
  copyCheckout(checkout, 'linux', 'arm64', {
    'aip-host.node': join(built, 'libaip_host.so'),
    'aip-realm': join(built, 'aip-realm'),
  })
  return { tools, built, checkout }
}
