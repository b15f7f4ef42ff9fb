import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const ENDINGS = process.platform === 'win32' ? ['.exe', ''] : ['']

/** The full path of a program on the PATH, if it is there. */
export const findProgram = (name) =>
  process.env.PATH.split(delimiter)
    .flatMap((folder) => ENDINGS.map((ending) => join(folder, name + ending)))
    .find(existsSync)

/** Test options that skip a test whose programs are missing. Linux CI installs them all, so there it throws. */
export function needs(...names) {
  const missing = names.filter((name) => !findProgram(name)).join(', ')
  if (missing && process.env.CI && process.platform === 'linux') throw new Error(`CI must install: ${missing}`)
  return { skip: missing ? `not installed: ${missing}` : false }
}

export const linuxOnly = { skip: process.platform === 'linux' ? false : 'needs Linux' }

/** As `needs`, for a test that other systems skip. */
export const needsOnLinux = (...names) => (linuxOnly.skip ? linuxOnly : needs(...names))
