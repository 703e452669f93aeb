"""matplotlib's backend where there is no screen: show() saves figure-1.png, figure-2.png, ..."""
import itertools

from matplotlib import pyplot
from matplotlib.backend_bases import FigureManagerBase
from matplotlib.backends.backend_agg import FigureCanvasAgg

_numbers = itertools.count(1)


class FigureManager(FigureManagerBase):
    def show(self) -> None:
        self.canvas.figure.savefig(f"figure-{next(_numbers)}.png")

    @classmethod
    def pyplot_show(cls, *, block: bool | None = None) -> None:
        for number in pyplot.get_fignums():
            pyplot.figure(number).show()
        # On a screen, the program would go on once its windows had been closed.
        if block or (block is None and not pyplot.isinteractive()):
            pyplot.close("all")


class FigureCanvas(FigureCanvasAgg):
    manager_class = FigureManager
