; Installs for one user, with no administrator. Visits are stored in the data directory,
; which neither installing nor uninstalling touches.
!ifdef AMD64
  Target amd64-unicode ; for a Wine with no 32-bit part
!endif
Unicode true
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor lzma
Name "COVIDNet ${VERSION}"
OutFile "..\dist\COVIDNet-${VERSION}-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\COVIDNet"

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\COVIDNet"
InstallDirRegKey HKCU "${KEY}" InstallLocation

!include MUI2.nsh
!define MUI_ICON "..\assets\icon.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\covidnet-gui.exe"
!insertmacro MUI_PAGE_LICENSE "terms.txt"
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Deletes only the installed files, since $INSTDIR may also hold the user's files.
!macro RemoveProgram
  ClearErrors
  Delete "$INSTDIR\covidnet-gui.exe"
  Delete "$INSTDIR\covidnet.exe"
  ${If} ${Errors}
    MessageBox MB_ICONSTOP "Close COVIDNet, then try again." /SD IDOK
    Abort
  ${EndIf}
  ${If} ${FileExists} "$INSTDIR\_internal\covidnet_gui\*.*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "$INSTDIR\NOTICES.txt"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "..\dist\COVIDNet\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\COVIDNet.lnk" "$INSTDIR\covidnet-gui.exe"
  WriteRegStr HKCU "${KEY}" DisplayName COVIDNet
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\covidnet-gui.exe"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\COVIDNet.lnk"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
