"""Starts and stops the window's node. Its methods block, and any thread can call them."""

import gc
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from covidnet_gui.services.dicom_node.settings import NodeSettings, load_settings, save_settings
from covidnet_gui.services.workspace import Workspace

if TYPE_CHECKING:
    from covidnet_gui.services.dicom_node.node import DicomNode


class NodeLifecycle:
    def __init__(self, workspace: Workspace) -> None:
        self.settings = NodeSettings()
        self.node: DicomNode | None = None
        self._workspace = workspace
        self._data_directory = workspace.store.data_directory
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._is_closed = False

    def start(self) -> None:
        self.settings = load_settings(self._data_directory)
        self._restart_node()

    def apply_settings(self, settings: NodeSettings) -> None:
        """The settings are saved even if the node cannot start: `serve` may hold the port."""
        save_settings(self._data_directory, settings)
        self.settings = settings
        self._restart_node()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._stop_node()

    def _restart_node(self) -> None:
        with self._lock:
            self._stop_node()
        if not self.settings.is_enabled:
            return
        # Imported only once the user has turned the node on.
        from covidnet_gui.rendering.render_process import RenderProcess
        from covidnet_gui.services.dicom_node.node import DicomNode

        gc.freeze()  # a full collection over those libraries would stall the window
        with self._lock:
            self._stop_node()
            if self.settings.is_enabled and not self._is_closed:
                render_process = RenderProcess()
                self._resources.callback(render_process.close)
                self.node = DicomNode(
                    self._workspace,
                    self.settings,
                    render_process.render_content,
                    is_listening=bool(self.settings.allowed_callers),
                )
                self._resources.callback(self.node.close)

    def _stop_node(self) -> None:
        self.node = None
        self._resources.close()
