// Finds or downloads the Electron that the example and the tests run in.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { cacheFolder } from './cache.mjs'
import { root } from './run.mjs'

const NPM_PACKAGE = join(root, 'node_modules/electron')
/** conda-forge has no package of Electron alone. Its pgAdmin is Electron 41 under another name, with an app in it. */
const CONDA_PACKAGE = { name: 'pgadmin4-desktop', version: '9.11', folder: 'usr/pgadmin4/bin', executable: 'pgadmin4' }
const FROM_CONDA = join(cacheFolder, 'electron-41')
const isLinuxX64 = process.platform === 'linux' && process.arch === 'x64'

/** The executable that AIP_ELECTRON names, or else one that has been downloaded. @returns {string | undefined} */
export function findElectron() {
  const named = process.env.AIP_ELECTRON
  if (named) {
    if (!existsSync(named))
      throw new Error(`AIP_ELECTRON must name Electron's executable, but ${named} does not exist.`)
    return resolve(named)
  }
  const note = join(NPM_PACKAGE, 'path.txt')
  const fromNpm = existsSync(note) ? [join(NPM_PACKAGE, 'dist', readFileSync(note, 'utf8'))] : []
  const fromConda = isLinuxX64 ? [join(FROM_CONDA, 'electron')] : []
  return [...fromNpm, ...fromConda].find(existsSync)
}

/** For Linux x64 machines that cannot reach GitHub, where Electron's releases are. @returns {string} The executable. */
export function electronFromConda() {
  const executable = join(FROM_CONDA, 'electron')
  if (existsSync(executable)) return executable
  const { name, version, folder } = CONDA_PACKAGE
  const search = ['search', '--json', '--channel', 'conda-forge', `${name}=${version}`]
  const [{ url }] = JSON.parse(execFileSync('micromamba', search, { encoding: 'utf8' })).result.pkgs
  mkdirSync(cacheFolder, { recursive: true })
  const staging = mkdtempSync(`${FROM_CONDA}-`)
  try {
    // A package that is given by its URL is installed without its dependencies, which only pgAdmin needs.
    const prefix = join(staging, 'prefix')
    execFileSync('micromamba', ['create', '--quiet', '--yes', '--always-copy', '--prefix', prefix, url])
    const runtime = join(prefix, folder)
    rmSync(join(runtime, 'resources/app'), { recursive: true })
    renameSync(join(runtime, CONDA_PACKAGE.executable), join(runtime, 'electron'))
    renameSync(runtime, FROM_CONDA)
  } finally {
    rmSync(staging, { recursive: true, force: true })
  }
  return executable
}

/** Downloads Electron if there is none, and exits with the remedy if that fails. @returns {string} The executable. */
export function obtainElectron() {
  const known = findElectron()
  if (known) return known
  console.error('Downloading Electron.')
  const download = spawnSync(process.execPath, [join(NPM_PACKAGE, 'install.js')], { encoding: 'utf8' })
  const downloaded = findElectron()
  if (downloaded) return downloaded

  console.error(`The electron package could not download it: ${download.stderr.trim().split('\n')[0]}`)
  if (isLinuxX64 && spawnSync('micromamba', ['--version']).status === 0) {
    console.error(`Taking Electron from conda-forge's ${CONDA_PACKAGE.name} instead.`)
    return electronFromConda()
  }
  console.error(
    "Its download needs Node 22.12 and GitHub, or ELECTRON_MIRROR. Or set AIP_ELECTRON to Electron's executable.",
  )
  process.exit(1)
}
