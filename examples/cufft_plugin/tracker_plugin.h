// The one function that the pipeline looks up in a tracker plugin.
#pragma once

// Follows one object from when it appears until it leaves. Returns false if cuFFT fails.
extern "C" bool TrackObject(bool fixed);
