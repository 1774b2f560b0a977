"""Steers a local model to answer or to refuse: calibration, and one small file for each method.

scikit-learn is imported only where something is fitted: it would add a second to every cold answer.
"""

from reticent.engine import Progress
from reticent.steering.calibration import Calibration
from reticent.steering.method import Setting
from reticent.steering.steered import METHODS, SteeredModel, calibrate, method_named

__all__ = ["METHODS", "Calibration", "Progress", "Setting", "SteeredModel", "calibrate", "method_named"]
