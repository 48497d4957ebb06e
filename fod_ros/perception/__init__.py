"""From pixels to tracks: the detector, the localiser and the tracker."""
