// Loaded when a zip is first dropped, with no more of the library than this.
export { unzipSync } from "fflate";
