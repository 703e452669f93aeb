module labels
  use utf8, only: length_of
  implicit none
contains
  subroutine print_label(line)
    character(*), intent(in) :: line
    print '(2a, 1x, i0)', '→ ', line, length_of(line)
  end subroutine
end module
