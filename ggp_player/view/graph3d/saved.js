// In a saved page: show the card of the node that is clicked, or of the current one again.

const CLICK_PIXELS = 12;
const { nodes, fragments } = JSON.parse(document.getElementById("ggp-nodes").textContent);
const card = document.getElementById("ggp-card");
const firstCard = card.innerHTML;
let pressed;

addEventListener("pointerdown", (event) => (pressed = event), true);
addEventListener("pointerup", (event) => {
  const { camera, canvas, nodeRefFromName } = window.__viserMutable ?? {};
  const isDrag = !pressed || Math.hypot(event.x - pressed.x, event.y - pressed.y) > 4;
  if (isDrag || !camera || event.target.closest("#ggp-panel")) return;
  const box = canvas.getBoundingClientRect();
  const missOf = ([x, y, z, radius]) => {
    const point = nodeRefFromName[""].localToWorld(camera.position.clone().set(x, y, z));
    const zoom = box.height / 2 / Math.tan((camera.fov * Math.PI) / 360) / point.distanceTo(camera.position);
    const seen = point.project(camera);
    const [across, down] = [box.x + ((1 + seen.x) * box.width) / 2, box.y + ((1 - seen.y) * box.height) / 2];
    return seen.z > 1 ? Infinity : Math.hypot(event.x - across, event.y - down) - radius * zoom;
  };
  const misses = nodes.map(missOf);
  const nearest = misses.indexOf(Math.min(...misses));
  const isHit = misses[nearest] < CLICK_PIXELS;
  card.innerHTML = isHit ? nodes[nearest][4].map((number) => fragments[number]).join("") : firstCard;
}, true);
