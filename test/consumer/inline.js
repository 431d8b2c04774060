import { llmdGkeProgram, loadStackFile } from "llmd-gke";
import { destroy, up } from "llmd-gke/automation";

const [operation, file] = process.argv.slice(2);
const options = { file, stack: "inline", program: () => llmdGkeProgram(loadStackFile(file)) };

if (operation === "up") console.log(`inline: ready ${(await up(options)).ready}`);
else await destroy(options);
