// Every page works without scripts. These modules keep it true while it is open, and spare whole page loads.
import "./forms.js";
import "./keys.js";
import "./query.js";
import { keepFresh } from "./refresh.js";
import "./ticks.js";
import { localize } from "./times.js";

localize(document);
if (document.getElementById("banners")) keepFresh();
