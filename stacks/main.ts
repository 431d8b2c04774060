export { stackProgram as default } from "./program.js";
