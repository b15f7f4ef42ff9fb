// The compilers, emulators and Nodes that these scripts use. They are kept in the user's cache, and not installed.
import { spawnSync } from 'node:child_process'
import { existsSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { cacheFolder } from '../../support/cache.mjs'
import { run } from '../../support/run.mjs'

/** Exits, with the command that installs them, if any of these Debian packages is missing. @param {string[]} names */
export function requireDebianPackages(...names) {
  /** @type {(name: string) => string} */
  const statusOf = (name) => spawnSync('dpkg-query', ['--status', name], { encoding: 'utf8' }).stdout ?? ''
  const missing = names.filter((name) => !/^Status: \w+ ok installed$/m.test(statusOf(name)))
  if (missing.length === 0) return
  console.error(`This script needs Debian on x64, and:\n  sudo apt-get install ${missing.join(' ')}`)
  process.exit(1)
}

/**
 * A folder in the cache that holds these packages of conda-forge.
 * @param {string} name
 * @param {string[]} packages It may hold options for micromamba too.
 */
export function fromConda(name, packages) {
  const prefix = join(cacheFolder, name)
  if (existsSync(join(prefix, 'conda-meta'))) return prefix
  if (spawnSync('micromamba', ['--version']).status !== 0) {
    console.error('This script needs micromamba on the PATH, to download its tools from conda-forge.')
    process.exit(1)
  }
  run('micromamba', ['create', '--quiet', '--yes', '--prefix', prefix, '--channel', 'conda-forge', ...packages])
  return prefix
}

/**
 * A folder in the cache in which these packages of Debian 13 are unpacked, with all that they depend on.
 * @param {'amd64' | 'arm64'} architecture
 * @param {string[]} packages
 * @param {string} [name] Tells this folder from the others.
 */
function fromDebian(architecture, packages, name = architecture) {
  const folder = join(cacheFolder, `debian-13-${name}`)
  if (existsSync(folder)) return folder
  requireDebianPackages('mmdebstrap')
  const draft = `${folder}.draft`
  rmSync(draft, { recursive: true, force: true })
  const choice = [`--architectures=${architecture}`, `--include=${packages.join(',')}`]
  run('mmdebstrap', ['--quiet', '--variant=extract', ...choice, 'trixie', draft])
  renameSync(draft, folder)
  return folder
}

/** bwrap's options that run a program with the libraries of the unpacked Debian that it came from. @param {string} folder */
export const inDebian = (folder) => ['--dev-bind', '/', '/', '--ro-bind', join(folder, 'usr'), '/usr']

/**
 * Wine 10 and qemu-user 10. Debian 12's Wine 8 lacks a socket option without which Node's `fetch` cannot connect.
 * libc-bin has the UTF-8 locale, without which Wine takes only file names in ASCII.
 */
export const emulators = () => fromDebian('amd64', ['wine64', 'qemu-user', 'libc-bin'])

/** Node 20.19 for Linux arm64, with its libraries. */
export const arm64System = () => fromDebian('arm64', ['nodejs'])

/** qemu 10, which emulates a whole arm64 machine. */
export const systemEmulator = () => fromDebian('amd64', ['qemu-system-arm'], 'qemu-system')

/** Linux 6.12 for arm64, with Node and the programs that the tests call. This kernel reads its disks with no module. */
export const arm64Guest = () =>
  fromDebian(
    'arm64',
    ['linux-image-cloud-arm64', 'base-files', 'dash', 'busybox', 'util-linux', 'strace', 'nodejs'],
    'arm64-guest',
  )
